import * as sdk from "@modelcontextprotocol/client";
import type { Lookup } from "../driver/lookup.js";
import { atMost, Deferred } from "../driver/promises.js";
import type { Session } from "../session/session.js";
import type { Send } from "../types.js";
import { isOwnFailure, rpcCode, statusOf, UNCACHED } from "./errors.js";
import type { Identity } from "./identity.js";

export type Handshake = (options: sdk.ConnectOptions | undefined) => Promise<void>;

/**
 * A legacy server has no discovery result, so its revision stands in for one. That has no `ttlMs`,
 * and so lives as long as the host lets that server's other results.
 */
type Verdict = sdk.DiscoverResult | { legacyRevision: string };
type Recalled = { prior: sdk.PriorDiscovery; revision?: string };

/** Keeps what a handshake learned as the server's discovery result, under the cache's own rules. */
export class Discovery {
  /** Resolves once a `connect` knows what the cache has on the server. */
  consulted = Promise.resolve();
  /** Whether only the cache has said so far that the server is modern. */
  isAssumed = false;

  constructor(
    private readonly client: sdk.Client,
    private readonly session: Session,
    private readonly identity: Identity,
  ) {}

  /** Runs `handshake` once, with the cached verdict if there is one. `refresh` renews a stale one. */
  async negotiate(options: sdk.ConnectOptions | undefined, handshake: Handshake, refresh: Send) {
    const { client } = this;
    const consulted = new Deferred();
    this.consulted = consulted.promise;
    let own: Promise<void> | undefined;
    const shakeHands = () => (own ??= handshake(options));
    const learn: Send = async (method, params, extra): Promise<unknown> => {
      if (extra.background) return refresh(method, params, extra);
      consulted.resolve();
      await shakeHands();
      return (
        client.getDiscoverResult() ?? { legacyRevision: client.getNegotiatedProtocolVersion() }
      );
    };
    const timeout = options?.timeout ?? sdk.DEFAULT_REQUEST_TIMEOUT_MSEC;
    const verdict = await atMost(this.#recall(options?.signal, learn), timeout);
    if (verdict) this.identity.revision = verdict.revision;
    consulted.resolve();
    if (own || !verdict) return shakeHands();
    await handshake({ ...options, prior: verdict.prior }).catch(async (error: unknown) => {
      await this.#forget();
      throw error;
    });
    if (verdict.prior.kind === "modern") this.isAssumed = true;
    // A legacy connection cannot carry a probe, so this handshake is all that tests the verdict.
    else if (verdict.revision !== client.getNegotiatedProtocolVersion()) await this.#forget();
  }

  /** Takes the revision from a cached verdict, for lookups before any `connect`. */
  async recallRevision(signal: AbortSignal | undefined): Promise<void> {
    if (this.identity.revision !== undefined) return;
    const verdict = await this.#recall(signal);
    this.identity.revision ??= verdict?.revision;
  }

  /** A modern connect sends no request, so the requests that follow test its verdict. */
  async testedBy<T>(method: string, reply: Promise<T>, signal?: AbortSignal): Promise<T> {
    try {
      const result = await reply;
      // A legacy server's list or read can pass for a modern one, but the SDK takes no other result.
      if (!this.session.isCacheable(method)) this.isAssumed = false;
      return result;
    } catch (error) {
      // Over stdio, a legacy server may also exit or keep silent. An outage says nothing of its era.
      const isSilence = error instanceof sdk.SdkError && !statusOf(error) && !signal?.aborted;
      const isRefusal = rpcCode(error) !== undefined || statusOf(error) === 400 || isSilence;
      if (this.isAssumed && isRefusal) await this.#forget();
      throw error;
    }
  }

  /** Has the next connect ask the server. It waits for the store, as the host may exit on the error. */
  async #forget(): Promise<void> {
    this.isAssumed = false;
    this.session.failed("server/discover", "", sdk.ProtocolErrorCode.UnsupportedProtocolVersion);
    await this.session.driver.written();
  }

  /** The cached verdict, or else the one that `learn` gives. A failure is no verdict. */
  async #recall(signal: AbortSignal | undefined, learn?: Send): Promise<Recalled | undefined> {
    const send = learn ?? (() => Promise.reject(UNCACHED));
    const lookup: Lookup = { ...this.identity.discovery(), send, signal, isOwnFailure };
    try {
      const verdict = (await this.session.lookup(lookup)).copy() as Verdict;
      // A modern result may have any other field, but it always has this one.
      return "supportedVersions" in verdict
        ? { prior: { kind: "modern", discover: verdict } }
        : { prior: { kind: "legacy" }, revision: verdict.legacyRevision };
    } catch (error) {
      // It may have joined a lookup that only wanted to know what is cached.
      return learn && error === UNCACHED ? this.#recall(signal, learn) : undefined;
    }
  }
}
