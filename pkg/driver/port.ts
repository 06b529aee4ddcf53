import type { CallToolOptions, CallToolParams, Params, ReadCredential, Send } from "../types.js";
import type { Disposition, Mode, Reason, Shape } from "../wasm/generated/core.js";

/** What `send` may resolve to in a `"wire"` lookup: the `result` as the server's own UTF-8 JSON. */
export class WireResult {
  constructor(readonly bytes: Uint8Array) {}
}

/** What `send` may resolve to when its answer is for the sender alone. Joiners send their own. */
export class Unshared {
  constructor(readonly value: unknown) {}
}

/** How one call reaches the server. Each field replaces the endpoint's own. */
export interface Route {
  readonly send?: Send | undefined;
  readonly credential?: ReadCredential | undefined;
  /** The whole context as JSON text. Like the credential, it is read again after a reply. */
  readonly context?: (() => string) | undefined;
}

export interface Lookup extends Route {
  readonly method: string;
  /** An object, or its JSON text as it came off the wire. */
  readonly params?: Params | string | undefined;
  /** `"result"`: one reply, parsed. `"wire"`: one reply, as bytes. `"list"`: every page. */
  readonly shape: Shape;
  readonly mode?: Mode | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** The answer to a lookup. */
export interface Delivery {
  readonly disposition: Disposition;
  readonly reason: Reason;
  /** The lifetime left, where the result is reusable. */
  readonly ttlMs: number | undefined;
  /** Set when the result is exactly what this call's `send` gave; `Unshared` is unwrapped. */
  readonly untouched: boolean;
  /** Of a list. */
  readonly digest: string | undefined;
  /** The shared frozen result. A list is its first page with every item and no cursor. */
  frozen(): unknown;
  /** The same as a copy that the caller owns. */
  copy(): unknown;
  /** Of a `"wire"` lookup: pieces of the result's JSON, with `ttlMs` spliced in. Never write to them. */
  wire(): Uint8Array[];
}

/** The side of an endpoint that adapters use. See `portOf`. */
export interface Port {
  /** A memory hit under a synchronous credential comes back without a promise. May throw. */
  lookup(lookup: Lookup): Delivery | Promise<Delivery>;
  /** The fence and validation, then `route.send("tools/call", …)` in the same tick. */
  callTool(params: CallToolParams, options: CallToolOptions, route?: Route): Promise<unknown>;
  /** Reports a JSON-RPC error to a request that did not go through this port. */
  failed(method: string, params: Params | string | undefined, code: number): void;
  /** Reports a 401 or 403. Drops that credential's entries, and never rejects. */
  unauthorized(credential: string | undefined): Promise<void>;
  /** Replaces the route of the endpoint's public methods, field by field. */
  reroute(route: Route): void;
}
