import { encode } from "../bytes.js";
import { checkEndpointOptions, isObject } from "../options.js";
import type { EndpointOptions, ListenerState } from "../types.js";
import type { Core, Effect, Handle } from "../wasm/generated/core.js";
import type { Driver } from "./driver.js";
import { IdentityReader } from "./identity-reader.js";
import { CATALOG, type Lookup, type RouteCredential } from "./lookup.js";
import { paramsText } from "./params.js";

/** The half of an endpoint's driver that reports evidence to the engine. */
export class Reporter {
  readonly reader: IdentityReader;
  /** Whether an adapter routes the endpoint's requests, and so reports what it sees of them. */
  isAdapted = false;

  constructor(
    readonly driver: Driver,
    options: EndpointOptions,
  ) {
    checkEndpointOptions(options);
    this.reader = new IdentityReader(driver, options);
  }

  /** Memory follows at once, and the store before the promise resolves. It never rejects. */
  async notify(notification: {
    readonly method: string;
    readonly params?: unknown;
  }): Promise<void> {
    const { method, params } = notification ?? {};
    const uri = isObject(params) ? params.uri : undefined;
    const isUsable = typeof uri === "string" && uri.length <= this.driver.maxKeyBytes;
    if (typeof method === "string")
      this.#report((core, handle) => core.notified(handle, method, isUsable ? uri : undefined));
    await this.driver.settle();
  }

  setListener(state: ListenerState): void {
    this.#report((core, handle) => core.listener(handle, state));
    this.reader.listener = state;
  }

  /** A new connection has opened. What the last one fetched is no evidence for a call on it. */
  connected(): void {
    this.#report((core, handle) => core.connected(handle));
  }

  /** The client has fetched tools past the catalog, which must not stay the older of the two. */
  fetchedTools(): void {
    this.#report((core, handle) => core.fetchedTools(handle));
    this.reader.hasFetchedTools = true;
  }

  /** A result that was not a fetch of the engine's, as a value or as its JSON. */
  replied(method: string, result: unknown): void {
    const json = result instanceof Uint8Array ? result : outlineOf(result);
    if (json) this.#report((core, handle) => core.sawResult(handle, method, json));
  }

  /** A JSON-RPC error to a request that was not a fetch of the engine's. */
  failed(method: string, params: Lookup["params"], code: number): void {
    const text = paramsText(params, this.driver.maxKeyBytes);
    this.#report((core, handle) => core.rpcError(handle, method, text, code));
  }

  /** A 401 or 403. Drops that credential's entries, and never rejects. */
  async unauthorized(credential: RouteCredential): Promise<void> {
    this.reader.identity(credential, CATALOG);
    await this.refused();
  }

  /** The same, for the credential that the core was told last. */
  async refused(): Promise<void> {
    this.#report((core, handle) => core.unauthorized(handle));
    await this.driver.settle();
  }

  #report(event: (core: Core, handle: Handle) => Effect[]): void {
    const { handle, namespace } = this.reader;
    this.driver.step((core) => event(core, handle), { namespace });
  }
}

/** The JSON of a result without its content, which may be large, if anything is left. */
function outlineOf(result: unknown): Uint8Array | undefined {
  if (!isObject(result)) return undefined;
  const { isError, serverInfo, _meta } = result;
  try {
    return isError || serverInfo || _meta
      ? encode(JSON.stringify({ isError, serverInfo, _meta }))
      : undefined;
  } catch {
    return undefined;
  }
}
