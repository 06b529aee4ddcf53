import type { Credential, Params, Send, SendOptions } from "../types.js";
import type { Mode, Shape } from "../wasm/generated/core.js";

/** What `send` may resolve to in a `"wire"` lookup: the `result` as the server's own UTF-8 JSON. */
export class WireResult {
  constructor(readonly bytes: Uint8Array) {}
}

/** What `send` may resolve to when its answer is for the sender alone. Joiners send their own. */
export class Unshared {
  constructor(readonly value: unknown) {}
}

/**
 * What `send` may resolve to when its request got 401 or 403, and was sent again with the credential
 * that is current now. The result is then kept for that one.
 */
export class Resent {
  constructor(readonly value: unknown) {}
}

/** The credential of a request that may carry one that we cannot see. Nothing is reused for it. */
export const UNREADABLE: unique symbol = /* @__PURE__ */ Symbol("unreadable");

export type RouteCredential = Credential | typeof UNREADABLE;

/**
 * How one call reaches the server. Each field replaces the endpoint's own.
 *
 * When a credential changes in flight, the engine takes it to have changed for every call of that
 * endpoint and shape. So within one shape, give each call a fixed one, or all the same function.
 */
export interface Route {
  readonly send?: Send | undefined;
  /** Opens a connection if there is none. A fetch counts as sent only once that is done. */
  readonly connect?: ((options: SendOptions) => Promise<unknown> | undefined) | undefined;
  readonly credential?: (() => RouteCredential | PromiseLike<RouteCredential>) | undefined;
  /** The whole context as JSON text. Like the credential, it is read again after a reply. */
  readonly context?: ((method: string) => string) | undefined;
  /** Whether a failure is this endpoint's own, such as a closed connection. Others send anew. */
  readonly isOwnFailure?: ((error: unknown) => boolean) | undefined;
  /** Takes no lifetime but the server's, for a client whose fence could not list. */
  readonly serverTtlOnly?: boolean | undefined;
  /** Called when the refresh that follows a stale hit finds a change. */
  readonly changed?: ((method: string) => void) | undefined;
}

export interface ToolRoute extends Route {
  /** `false` leaves the arguments to the server. */
  readonly checksArguments?: boolean | undefined;
  /** Only `"refresh"` counts: it lists for this call, whatever is cached. */
  readonly mode?: Mode | undefined;
}

export interface Lookup extends Route {
  readonly method: string;
  /** An object, or its JSON text as it came off the wire. */
  readonly params?: Params | string | undefined;
  /** `"result"`: one reply, parsed. `"wire"`: one reply, as bytes. `"list"`: every page. */
  readonly shape: Shape;
  /** Set by a caller who will not ask a list for its digest, which then may not be computed. */
  readonly itemsOnly?: boolean | undefined;
  readonly mode?: Mode | undefined;
  readonly signal?: AbortSignal | undefined;
}

// Every lookup of an endpoint has these five fields, in this order, which keeps a hit monomorphic.
export const CATALOG: Lookup = {
  method: "tools/list",
  shape: "list",
  params: undefined,
  mode: undefined,
  signal: undefined,
};
