import {
  type Client,
  type ConnectOptions,
  ProtocolErrorCode,
  SdkError,
  SdkErrorCode,
  type Transport,
} from "@modelcontextprotocol/client";
import type { Port } from "../driver/port.js";
import { abortable } from "../driver/promises.js";
import { legacyRevisionOf, priorOf, recall, verdictOf } from "./discovery.js";
import { lacksConnection, notConnected } from "./errors.js";
import type { Identity } from "./identity.js";

type Handshake = (options: ConnectOptions | undefined) => Promise<void>;

/** Opens a client's connection, and lets lookups run before there is one. */
export class Connection {
  /** Whether requests can be sent. */
  open = false;
  #opening: Promise<void> | undefined;
  #closings = 0;

  constructor(
    private readonly client: Client,
    private readonly port: Port,
    private readonly identity: Identity,
  ) {}

  /** Runs the SDK's `handshake`, with cached discovery if there is any, and then `listen`. */
  async connect(
    transport: Transport,
    options: ConnectOptions | undefined,
    handshake: Handshake,
    listen: () => Promise<void>,
  ): Promise<void> {
    this.closed();
    this.identity.transport = transport;
    const opening = this.#negotiate(transport, options, handshake).then(async () => {
      this.#identify(transport);
      await listen();
      this.open = this.client.transport === transport;
    });
    this.#opening = opening;
    try {
      await opening;
    } finally {
      if (this.#opening === opening) this.#opening = undefined;
    }
  }

  closed(): void {
    this.open = false;
    this.identity.connectionId = undefined;
    this.#closings++;
  }

  /**
   * Runs a lookup, and runs it again if it failed for want of a connection that is there now: this
   * client's has opened in the meantime, or it had joined the fetch of a client that has none.
   */
  async attempt<T>(lookup: () => T | Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    try {
      return await lookup();
    } catch (error) {
      if (!lacksConnection(error)) throw error;
      if (await this.#recallRevision(signal)) return this.attempt(lookup, signal);
      if (this.#opening) await abortable(this.#opening, signal);
      if (!this.open) throw error;
      return lookup();
    }
  }

  async #negotiate(
    transport: Transport,
    options: ConnectOptions | undefined,
    handshake: Handshake,
  ): Promise<void> {
    // The caller knows the era already, or resumes a session.
    if (options?.prior || transport.sessionId !== undefined) return handshake(options);
    const closings = this.#closings;
    let own: Promise<void> | undefined;
    const once = (given: ConnectOptions | undefined): Promise<void> => {
      own ??=
        closings === this.#closings
          ? handshake(given)
          : Promise.reject(new SdkError(SdkErrorCode.ConnectionClosed, "Connection closed"));
      return own;
    };
    const learn = () => once(options).then(() => verdictOf(this.client));
    const verdict = await recall(this.port, this.identity, learn, options?.signal);
    if (own || !verdict) return once(options);
    try {
      await once({ ...options, prior: priorOf(verdict) });
    } catch (error) {
      // The server may have changed its era, so the next connect must ask it.
      this.port.failed("server/discover", undefined, ProtocolErrorCode.UnsupportedProtocolVersion);
      throw error;
    }
  }

  #identify(transport: Transport): void {
    const { client, identity } = this;
    identity.revision = client.getNegotiatedProtocolVersion();
    const stateless = client.getProtocolEra() === "modern" || transport.hasPerRequestStream;
    identity.connectionId = stateless
      ? undefined
      : crypto.getRandomValues(new Uint32Array(4)).join();
  }

  /** Tells whether the server has turned out to be a legacy one, whose results have other keys. */
  async #recallRevision(signal: AbortSignal | undefined): Promise<boolean> {
    const { port, identity } = this;
    if (this.open || identity.revision !== undefined) return false;
    const verdict = await recall(port, identity, notConnected, signal);
    identity.revision ??= verdict && legacyRevisionOf(verdict);
    return identity.revision !== undefined;
  }
}
