import * as sdk from "@modelcontextprotocol/client";
import { abortable } from "../driver/promises.js";
import type { Tree } from "../driver/tree.js";
import { ClientKeys } from "../session/client-keys.js";
import { Session } from "../session/session.js";
import { Attachment } from "./attachment.js";
import type { ClientSettings } from "./base-client.js";
import { Discovery, type Handshake } from "./discovery.js";
import { asSdkAbort, notConnected } from "./errors.js";
import { Identity } from "./identity.js";
import type { CachedClientOptions } from "./options.js";

/** A client's session with its connection, from before `connect` until it has closed. */
export class Connection extends Session {
  readonly identity: Identity;
  readonly discovery: Discovery;
  /** From the start of `connect`. */
  attachment: Attachment | undefined;
  /** The same, once requests can be sent. */
  open: Attachment | undefined;
  /** The `connect` that is under way. */
  opening: Promise<void> | undefined;
  /** Whether the SDK's own `connect` is yet to finish. */
  handshaking = false;
  #rotation: Promise<void> | undefined;

  constructor(
    readonly client: sdk.Client,
    settings: ClientSettings,
    readonly options: CachedClientOptions,
  ) {
    super(options);
    this.identity = new Identity(this, settings, new ClientKeys(options, this));
    this.discovery = new Discovery(client, this, this.identity);
  }

  get isModern(): boolean {
    return this.client.getProtocolEra() === "modern";
  }

  /** Runs the SDK's `handshake`, with cached discovery if there is any, and then listens. */
  connect(transport: sdk.Transport, options: sdk.ConnectOptions | undefined, handshake: Handshake) {
    this.closed();
    const opening = this.#connect(transport, options, handshake).finally(() => {
      if (this.opening === opening) this.opening = undefined;
    });
    this.opening = opening;
    return opening;
  }

  closed(): void {
    const { attachment } = this;
    this.attachment = this.open = this.identity.connectionId = undefined;
    attachment?.stop();
  }

  /** A stream tells of changes for the user who opened it, so the next user needs a new one. */
  override rotate(partition: string | null): Promise<void> {
    const { attachment } = this;
    const erased = super.rotate(partition);
    const resume = (): void => void (erased === this.#rotation && attachment?.start());
    this.#rotation = erased;
    attachment?.pause();
    if (partition !== null && !this.handshaking) erased.then(resume, resume);
    return erased;
  }

  /** Sends a background refresh, once a `connect` that is under way has ended. */
  async refresh(method: string, params: Tree | undefined, options: sdk.RequestOptions) {
    // The `connect` may itself have started this refresh, in its first tick.
    await Promise.resolve();
    await this.opening;
    return this.open ? this.open.send(method, params, options) : notConnected();
  }

  /** Tells whether the revision, which is part of each key, turns out not to be the one assumed. */
  async revisionDiffers(assumed: string | undefined, signal?: AbortSignal): Promise<boolean> {
    if (this.opening) await abortable(this.discovery.consulted, signal);
    else if (!this.open) await this.discovery.recallRevision(signal);
    return this.identity.revision !== assumed;
  }

  async #connect(...[transport, options, handshake]: Parameters<Connection["connect"]>) {
    const { client, identity, discovery } = this;
    const { listen = true, listChanged, logger } = this.options;
    const attachment = new Attachment(client, transport, this, {
      credentialOf: identity.credentialOf,
      listensTo: (list) => listen || listChanged?.[list],
      logger,
    });
    identity.transport = transport;
    discovery.isAssumed = false;
    this.attachment = attachment;
    this.handshaking = true;
    const unlessClosed: Handshake = async (given) => {
      if (this.attachment === attachment) return handshake(given);
      throw new sdk.SdkError(sdk.SdkErrorCode.ConnectionClosed, "Connection closed");
    };
    // The caller may know the era already, or resume a session.
    if (options?.prior || transport.sessionId !== undefined) await handshake(options);
    else await discovery.negotiate(options, unlessClosed, this.refresh.bind(this));
    this.handshaking = false;
    identity.revision = client.getNegotiatedProtocolVersion();
    if (!this.isModern && !transport.hasPerRequestStream)
      identity.connectionId = crypto.getRandomValues(new Uint32Array(4)).join();
    try {
      const refusal = await attachment.start({ ...options });
      // Hosts finish a sign-in where `connect` throws this, as the probe that was skipped would have.
      if (refusal instanceof sdk.UnauthorizedError && discovery.isAssumed) throw refusal;
    } catch (error) {
      await client.close();
      throw asSdkAbort(error, options?.signal);
    }
    if (this.attachment === attachment && client.transport === transport) this.open = attachment;
  }
}
