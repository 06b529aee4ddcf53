import { existsSync } from "node:fs";
import {
  type JSONRPCResponse,
  type Notification,
  type RequestId,
  SdkError,
  SdkErrorCode,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { Address, CommandAddress, UrlAddress } from "../hub/address.js";
import { suggestsSse } from "../hub/client/failures.js";
import { McpCache } from "../index.js";
import { statusOf } from "../sdk/errors.js";
import { CachedClient } from "../sdk/index.js";
import { UNCHECKED } from "../sdk/requests.js";
import type { Params } from "../types.js";
import { explainFailure, rpcErrorOf, tellingLine } from "./failures.js";
import { CommandError } from "./output.js";
import type { Quote } from "./secrets.js";

const STDERR_KEPT = 65_536;

export interface Reply {
  readonly result: unknown;
  /** Why the official client would not pass this result on. */
  readonly objection?: string;
}

/** The server is there, and said no to one request. */
export class RequestError extends Error {
  constructor(
    message: string,
    /** The JSON-RPC code, which the cache reads. */
    readonly code?: number,
  ) {
    super(message);
  }
}

/** Connects as a host would, but gives each result as the server sent it, however malformed. */
export class Connection {
  client!: CachedClient;
  kind!: "http" | "sse" | "stdio";
  onNotification: ((notification: Notification) => unknown) | undefined;
  #transport: Transport | undefined;
  #asked: { method: string; id?: RequestId; response?: JSONRPCResponse } | undefined;
  #stderr = "";

  constructor(
    private readonly target: Address,
    private readonly timeoutMs: number,
    private readonly quote: Quote,
  ) {}

  async open(): Promise<void> {
    const { target } = this;
    try {
      await ("url" in target ? this.#openHttp(target) : this.#openStdio(target));
    } catch (error) {
      throw this.#unreachable(error);
    }
  }

  /** One request at a time. Throws `RequestError`, or `CommandError` if the server is gone. */
  async ask(method: string, params: Params | undefined): Promise<Reply> {
    const options = { timeout: this.timeoutMs, allowInputRequired: true };
    this.#asked = { method };
    const failure = await this.client.request({ method, params }, UNCHECKED, options).then(
      () => undefined,
      (error: unknown) => error,
    );
    const { response } = this.#asked;
    if (response && "result" in response)
      return { result: response.result, ...(failure ? { objection: this.#explain(failure) } : {}) };
    const code = rpcErrorOf(failure)?.code;
    if (code === undefined && !statusOf(failure)) throw this.#unreachable(failure);
    throw new RequestError(this.#explain(failure), code);
  }

  /** Ends the session or the process. Whatever goes wrong here no longer matters. */
  async end(): Promise<void> {
    const transport = this.#transport;
    this.#transport = undefined;
    if (!transport) return;
    if (transport instanceof StreamableHTTPClientTransport)
      await this.#within(transport.terminateSession(), 1).catch(() => {});
    await this.client.close().catch(() => {});
    // The client does not hold a transport whose handshake is still under way.
    await transport.close().catch(() => {});
  }

  async #openHttp({ url, headers, type }: UrlAddress): Promise<void> {
    const options = [new URL(url), { requestInit: { headers } }] as const;
    const overSse = () => this.#connect("sse", new SSEClientTransport(...options));
    if (type === "sse") return overSse();
    try {
      await this.#connect("http", new StreamableHTTPClientTransport(...options));
    } catch (error) {
      if (type || !suggestsSse(error)) throw error;
      await this.end();
      await overSse().catch((second) => {
        throw statusOf(second) === 401 ? second : error;
      });
    }
  }

  #openStdio(target: CommandAddress): Promise<void> {
    // Node would report it as a missing command.
    if (target.cwd && !existsSync(target.cwd)) throw new CommandError("Its cwd does not exist.");
    const transport = new StdioClientTransport({ ...target, stderr: "pipe" });
    const decoder = new TextDecoder();
    transport.stderr?.on("data", (chunk) => {
      const text = this.#stderr + decoder.decode(chunk, { stream: true });
      // Cut between words, as half a secret cannot be found.
      this.#stderr =
        text.length > STDERR_KEPT ? text.slice(-STDERR_KEPT).replace(/^\S*/, "") : text;
    });
    return this.#connect("stdio", transport);
  }

  async #connect(kind: Connection["kind"], transport: Transport): Promise<void> {
    // Where no HTTP status answers the probe, silence is how some legacy servers do.
    const probe = { timeoutMs: kind === "http" ? this.timeoutMs : this.timeoutMs / 3 };
    this.client = new CachedClient(
      { name: "mcp-cache", version: "1" },
      {
        cache: await McpCache.open(),
        namespace: "inspected",
        partition: "caller",
        // A `mode` here would turn off the client's fallback to `initialize`.
        versionNegotiation: { probe },
        // The client's own log would quote the server.
        logger: { debug() {}, warn() {} },
      },
    );
    this.client.fallbackNotificationHandler = async (notification) => {
      await this.onNotification?.(notification);
    };
    this.kind = kind;
    this.#transport = transport;
    await this.#within(this.client.connect(transport, { timeout: this.timeoutMs }), 2);
    this.#watch(transport);
  }

  /** Keeps the response to the request that was asked, before the client judges it. */
  #watch(transport: Transport): void {
    const { send, onmessage } = transport;
    transport.send = (message, options) => {
      const asked = this.#asked;
      if ("method" in message && "id" in message && message.method === asked?.method)
        asked.id = message.id;
      return send.call(transport, message, options);
    };
    transport.onmessage = (message, extra) => {
      const asked = this.#asked;
      // The client takes "1" for 1.
      if (asked && !("method" in message) && String(message.id) === String(asked.id))
        asked.response = message;
      onmessage?.(message, extra);
    };
  }

  /** The client puts no deadline on notifications, or on ending a session. */
  #within(work: Promise<void>, timeouts: number): Promise<void> {
    const expiry = new SdkError(SdkErrorCode.RequestTimeout, "Timed out");
    const deadline = new Promise<never>((_, reject) => {
      setTimeout(reject, timeouts * this.timeoutMs, expiry);
    });
    return Promise.race([work, deadline]);
  }

  #unreachable(error: unknown): CommandError {
    const line = tellingLine(this.#stderr);
    const stderr = line ? ` Its stderr says: ${this.quote(line)}` : "";
    return new CommandError(`Cannot talk to the server. ${this.#explain(error)}${stderr}`);
  }

  #explain(error: unknown): string {
    return explainFailure(error, this.quote, this.timeoutMs);
  }
}
