import type { Params, ReadCredential, Send } from "../types.js";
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
 * How one call reaches the server. Each field replaces the endpoint's own.
 *
 * When a credential changes in flight, the engine takes it to have changed for every call of that
 * endpoint and shape. So within one shape, give each call a fixed one, or all the same function.
 */
export interface Route {
  readonly send?: Send | undefined;
  readonly credential?: ReadCredential | undefined;
  /** The whole context as JSON text. Like the credential, it is read again after a reply. */
  readonly context?: ((method: string) => string) | undefined;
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
