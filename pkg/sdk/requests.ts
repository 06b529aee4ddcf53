import * as sdk from "@modelcontextprotocol/client";
import { Resent, type RouteCredential, Unshared } from "../driver/lookup.js";
import type { Pending } from "../driver/promises.js";
import { copy, type Tree } from "../driver/tree.js";
import { isAuthStatus } from "../session/headers.js";
import type { Session } from "../session/session.js";
import { rpcCode } from "./errors.js";
import type { Wanted } from "./listener.js";
import { envelopeOf, isList, type Logger, vetted } from "./results.js";

interface Options {
  /** The credential of a request that went out with `headers`. With none, the current one. */
  credentialOf(headers?: HeadersInit): Pending<RouteCredential>;
  /** Whether to ask a modern server for the changes of a list. Default: all of them. */
  readonly listensTo?: Wanted;
  /** Runs after the cache has taken a notification, and before the client does. */
  notified?(notification: sdk.JSONRPCNotification): void;
  /** Hears of list items that are left out. Default: the console. */
  readonly logger?: Logger | undefined;
}

/** What has come so far of one of the cache's own requests. */
interface Reply {
  /** The complete result of a cacheable method, as the server sent it. */
  result?: Tree;
  /** Whether a modern server asked for input first. */
  neededInput?: boolean;
  /** Whether it got a 401 or 403. */
  wasRefused?: boolean;
  /** The headers that it went out with last. */
  headers?: Headers;
}

export const UNCHECKED: sdk.StandardSchemaV1<unknown, Tree> = {
  "~standard": { version: 1, vendor: "mcp-cache", validate: (value) => ({ value: value as Tree }) },
};

/**
 * Sends the cache's own requests, and shows the session all other messages, until it is `stopped`.
 * The transport is patched in place, as the SDK knows its transports by their shape.
 */
export class Requests {
  readonly stopped = new AbortController();
  /** By the `headers` object, which the SDK hands to the transport with each round of a request. */
  readonly #own = new Map<object | undefined, Reply>();
  /** By number, as the SDK matches them. */
  readonly #pending = new Map<number, { request: sdk.JSONRPCRequest; own: Reply | undefined }>();

  constructor(
    readonly client: sdk.Client,
    readonly transport: sdk.Transport,
    readonly session: Session,
    readonly options: Options,
  ) {
    const { onmessage } = transport;
    const send = transport.send.bind(transport);
    transport.send = (message, options) => {
      if (this.stopped.signal.aborted || !("method" in message)) return send(message, options);
      if (message.method === "notifications/cancelled") this.#end(message.params?.requestId);
      if (!("id" in message) || typeof message.id !== "number") return send(message, options);
      this.#pending.set(message.id, { request: message, own: this.#own.get(options?.headers) });
      options?.requestSignal?.addEventListener("abort", () => this.#end(message.id));
      return send(message, options).catch((error: unknown) => {
        this.#failed(message.id, error);
        throw error;
      });
    };
    transport.onmessage = (message, extra) => {
      // The SDK may be shown another result, but a handler of the host gets the real one.
      const asSent = { ...message };
      if (!this.stopped.signal.aborted) this.#received(message);
      onmessage?.(asSent, extra);
    };
    session.connected();
  }

  /** Sends one request, and gives its result as a route's `send` should. */
  async send(method: string, params: Tree | undefined, options: sdk.RequestOptions) {
    const { client, session } = this;
    const { credentialOf, logger = console } = this.options;
    const mayShare = session.watch();
    const reply: Reply = {};
    const given = { ...options, headers: { ...options.headers } };
    const request = (params ? { method, params } : { method }) as { method: "resources/read" };
    // The SDK checks a modern result whatever the schema, and a legacy one if it is given none.
    const needsCheck = client.getProtocolEra() !== "modern" && session.isCacheable(method);
    this.#own.set(given.headers, reply);
    try {
      const sent = needsCheck
        ? client.request(request, given)
        : client.request(request, UNCHECKED, given);
      const answer: unknown = await sent;
      if (!reply.result) return answer;
    } finally {
      this.#own.delete(given.headers);
    }
    const result = vetted(client, method, reply.result, logger);
    // A page must stay readable for the walk that it is part of.
    if (reply.neededInput || !mayShare())
      return isList(method) ? { ...result, cacheScope: "no-store" } : new Unshared(result);
    const wasResent =
      reply.wasRefused && (await credentialOf(reply.headers)) === (await credentialOf());
    return wasResent ? new Resent(result) : result;
  }

  /** Takes the HTTP status of a request that was posted with this `body`. */
  posted(body: string, status: number, headers: Headers): void {
    const own = this.#own.size > 0 && this.#pending.get(JSON.parse(body).id)?.own;
    if (!own) return;
    own.wasRefused ||= isAuthStatus(status);
    own.headers = headers;
  }

  /** Takes a message before the SDK does, and may put another result into it. */
  #received(message: sdk.JSONRPCMessage): unknown {
    const { client, session } = this;
    if ("error" in message) return this.#failed(message.id, message.error);
    if ("method" in message) {
      void session.received(message);
      return "id" in message || this.options.notified?.(message);
    }
    const { request, own } = this.#end(message.id) ?? {};
    if (!request) return;
    const { method } = request;
    const { result } = message;
    const isModern = client.getProtocolEra() === "modern";
    if (!own) {
      session.replied(method, result);
      if (session.fences && method === "tools/list" && Array.isArray(result.tools))
        session.listed(
          vetted(client, method, { tools: copy(result.tools) }).tools as Tree[],
          false,
        );
    } else if (isModern && (result.resultType ?? "complete") !== "complete") {
      own.neededInput = true;
    } else if (session.isCacheable(method)) {
      own.result = result;
      message.result = envelopeOf(method, result);
    }
  }

  #failed(id: unknown, error: unknown): void {
    const { request, own } = this.#end(id) ?? {};
    const code = rpcCode(error);
    // The driver reads the code of its own request's error, unless that is inside an HTTP error.
    if (request && code !== undefined && (!own || error instanceof sdk.SdkHttpError))
      this.session.failed(request.method, request.params, code);
  }

  #end(id: unknown) {
    const pending = this.#pending.get(Number(id ?? Number.NaN));
    if (pending) this.#pending.delete(Number(id));
    return pending;
  }
}
