import {
  type CallToolRequest,
  type CallToolResult,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  SseError,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { abortable, atMost, Deferred } from "../../driver/promises.js";
import type { Tree } from "../../driver/tree.js";
import { Attachment } from "../../sdk/attachment.js";
import { OutputSchemas } from "../../sdk/output-schemas.js";
import { withLegacyFallback } from "../../sdk/probe.js";
import { isList, LISTS } from "../../sdk/results.js";
import type { Session } from "../../session/session.js";
import { endsConnection } from "../../wasm/generated/core.js";
import { credentialOfRequest, currentCredential } from "../credential.js";
import type { Entry } from "../entry.js";
import { loggerFor } from "../errors.js";
import type { Settings } from "../options.js";
import { fetchPage } from "./cursors.js";
import { failCutReplies } from "./cut-replies.js";
import { failureOf } from "./failures.js";
import {
  type Fence,
  FROM_HUB,
  HubClient,
  type HubRequestOptions,
  type ToolAccess,
} from "./hub-client.js";

/** What a connection needs of the server that it belongs to. */
export interface ConnectionOwner {
  readonly entry: Entry;
  readonly settings: Settings;
  readonly session: Session;
  readonly tools: ToolAccess;
  /** The server says that its tools have changed. */
  toolsChanged(): void;
  /** The server's status may have changed. */
  statusChanged(): void;
}

/** The longest that closing waits for a server to end its session. */
const SESSION_END_MS = 1_000;

/** One official client on one transport, from its handshake until it is idle, lost or closed. */
export class Connection {
  readonly client: HubClient;
  /** Whether it takes new requests. */
  isOpen = false;
  /** Whether it is closed, and its process gone. */
  hasEnded = false;
  /** From `close` on, the wait for that. */
  closing: Promise<void> | undefined;
  readonly #attachment: Attachment;
  readonly #outputSchemas = new OutputSchemas();
  #idleMs: number;
  readonly #closed = new Deferred();
  #inFlight = 0;
  #isRetired = false;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly owner: ConnectionOwner,
    private readonly transport: Transport & { exitError?: (() => Error) | undefined },
  ) {
    const { entry, session, settings } = owner;
    this.#idleMs = settings.idleMs;
    this.client = new HubClient(settings, owner.tools, (request) => this.track(request));
    const { onclose, onerror } = transport;
    transport.onclose = () => {
      void this.close();
      onclose?.();
    };
    transport.onerror = (error) => {
      // An SSE stream would reconnect by itself, to a session that was never initialised.
      if (error instanceof SseError && this.isOpen) void this.close();
      onerror?.(error);
    };
    if (transport.hasPerRequestStream) failCutReplies(transport);
    this.#attachment = new Attachment(this.client, transport, session, {
      credentialOf: (headers) =>
        headers ? credentialOfRequest(entry, headers) : currentCredential(entry),
      logger: loggerFor(entry.name),
      notified: ({ method }) =>
        method === "notifications/tools/list_changed" && owner.toolsChanged(),
    });
  }

  /** With a `probeTimeoutMs`, it asks for the modern revision first. */
  async open(probeTimeoutMs: number | undefined, signal: AbortSignal): Promise<void> {
    const { client, transport, owner } = this;
    const connect = () => client.connect(transport, { signal });
    const handshake = async (): Promise<void> => {
      await owner.settings.onClient?.(owner.entry.name, client);
      signal.throwIfAborted();
      client.setVersionNegotiation({ mode: probeTimeoutMs ? "auto" : "legacy" });
      await (probeTimeoutMs ? withLegacyFallback(transport, connect, probeTimeoutMs) : connect());
      const discovery = client.getDiscoverResult();
      if (discovery) owner.session.replied("server/discover", discovery);
      await this.#attachment.start({ signal });
    };
    await this.track(async () => {
      await abortable(handshake(), signal);
      this.isOpen = !this.#isRetired;
    });
  }

  /** Resolves once a list can be evidence for later calls too: the stream is open, or is late. */
  async listening(signal: AbortSignal | undefined): Promise<void> {
    const { settled } = this.#attachment;
    if (settled) await abortable(Promise.race([settled, this.#closed.promise]), signal);
  }

  /** Keeps the connection from closing while `work` runs, and retires it if that finds it lost. */
  async track<T>(work: () => Promise<T>): Promise<T> {
    clearTimeout(this.#idleTimer);
    this.#inFlight++;
    try {
      return await work();
    } catch (error) {
      if (this.isOpen && endsConnection(failureOf(error))) this.#retire();
      throw error;
    } finally {
      if (--this.#inFlight === 0) this.#becameIdle();
    }
  }

  /** Sends a request of the cache's: a read, or one page of a list. */
  async send(method: string, params: Tree | undefined, signal: AbortSignal): Promise<unknown> {
    this.requireOpen();
    const options: HubRequestOptions = { signal, [FROM_HUB]: {} };
    const send = (sent: Tree | undefined) => this.#attachment.send(method, sent, options);
    if (!isList(method)) return send(params);
    const { capability, field } = LISTS[method];
    const isOffered = this.client.getServerCapabilities()?.[capability];
    return isOffered ? fetchPage(method, params?.cursor, send) : { [field]: [] };
  }

  /** Sends a call that has passed the fence with the definition `tool`. */
  callTool(
    params: CallToolRequest["params"],
    tool: Tool,
    given: RequestOptions | undefined,
    fenceNextRound: Fence,
  ): Promise<CallToolResult> {
    const toolDefinition = this.#outputSchemas.definition(tool);
    const options: HubRequestOptions = { ...given, toolDefinition, [FROM_HUB]: { fenceNextRound } };
    return this.client.callTool(params, options);
  }

  requireOpen(): void {
    if (!this.isOpen) throw new SdkError(SdkErrorCode.NotConnected, "The connection has closed.");
  }

  /** The SDK says only that the connection closed, where its process has more to tell. */
  explain(error: unknown): unknown {
    return this.transport.exitError?.() ?? error;
  }

  /** Closes once the requests in flight have their answers. */
  async closeWhenIdle(): Promise<void> {
    // Even this timer outlasts the gaps within one piece of work, such as between two pages.
    this.#idleMs = 0;
    await this.track(async () => {});
    await this.#closed.promise;
  }

  /** Fails the requests in flight. `endSession` tells an HTTP server first. It never rejects. */
  close({ endSession = false } = {}): Promise<void> {
    this.closing ??= Promise.resolve().then(() => this.#end(endSession));
    this.#retire();
    return this.closing;
  }

  /** Takes no new requests. Those in flight get their own answers, which say whether they ran. */
  #retire(): void {
    if (this.#isRetired) return;
    this.#isRetired = true;
    this.isOpen = false;
    clearTimeout(this.#idleTimer);
    this.#attachment.stop();
    this.owner.statusChanged();
  }

  #becameIdle(): void {
    if (this.#isRetired) return void this.close();
    this.#idleTimer = setTimeout(() => this.close({ endSession: true }), this.#idleMs);
    if (this.#idleMs > 0) (this.#idleTimer as { unref?(): void }).unref?.();
  }

  async #end(endSession: boolean): Promise<void> {
    const { transport } = this;
    if (endSession && transport instanceof StreamableHTTPClientTransport) {
      await atMost(transport.terminateSession(), SESSION_END_MS).catch(() => {});
    }
    // In the middle of a handshake, the client does not hold the transport yet.
    await (this.client.transport ? this.client : transport).close().catch(() => {});
    this.hasEnded = true;
    this.#closed.resolve();
  }
}
