import { McpCacheError, requireOption } from "../errors.js";
import { isObject, nameText } from "../options.js";
import type { CallToolOptions, CallToolParams, PeekedCatalog } from "../types.js";
import type { Identified } from "./call.js";
import { Delivery } from "./delivery.js";
import { Exchange } from "./exchange.js";
import {
  CATALOG,
  type Lookup,
  type Route,
  type RouteCredential,
  type ToolRoute,
} from "./lookup.js";
import { paramsText, soleUri } from "./params.js";
import { isThenable } from "./promises.js";
import { Reporter } from "./reporter.js";
import { capture, copy } from "./tree.js";

/** A request and a hit each cross the boundary as one number: see `Core::hit`. */
const BODIES = 2 ** 22;
const bodyOf = (hit: number): number => hit & (BODIES - 1);
const detailOf = (hit: number): number => Math.floor(hit / BODIES);

/** One endpoint's way into the driver. `Endpoint` is its public face, and adapters use it directly. */
export class EndpointDriver extends Reporter {
  #isClosed = false;

  /** Replaces the endpoint's own route, field by field. */
  reroute(route: Route): void {
    const { reader } = this;
    reader.send = route.send ?? reader.send;
    reader.credential = route.credential ?? reader.credential;
    reader.context = route.context ?? reader.context;
    reader.changed = route.changed ?? reader.changed;
    reader.serverTtlOnly = route.serverTtlOnly ?? reader.serverTtlOnly;
    this.isAdapted = true;
  }

  /** A memory hit under a synchronous credential comes back without a promise. May throw. */
  lookup(lookup: Lookup): Delivery | Promise<Delivery> {
    this.#requireOpen(lookup.signal);
    const method = this.driver.methods[lookup.method];
    const credential = this.reader.credentialOf(lookup);
    const isReady = !isThenable(credential);
    const uri =
      isReady && lookup.params ? soleUri(lookup.params, this.driver.maxKeyBytes) : undefined;
    const hit = uri && this.#hit(lookup, method, uri, true, credential as RouteCredential);
    if (hit) return hit;
    const params = method === undefined ? "" : paramsText(lookup.params, this.driver.maxKeyBytes);
    if (isReady) return this.#lookup(lookup, method, params, credential);
    return this.reader.once(credential, lookup, lookup.signal, (value) =>
      this.#lookup(lookup, method, params, value),
    );
  }

  #lookup(
    lookup: Lookup,
    method: number | undefined,
    params: string,
    credential: RouteCredential,
  ): Delivery | Promise<Delivery> {
    return (
      this.#hit(lookup, method, params, false, credential) ??
      this.#begin(lookup, params, this.reader.identity(credential, lookup))
    );
  }

  #hit(
    lookup: Lookup,
    method: number | undefined,
    params: string,
    isUri: boolean,
    credential: RouteCredential,
  ): Delivery | undefined {
    if (method === undefined || (lookup.mode ?? "use") !== "use") return undefined;
    const { reader } = this;
    const { core, clock, bodies, shapes } = this.driver;
    const kind = method | (shapes[lookup.shape] << 3) | (lookup.itemsOnly ? 32 : 0);
    const context = (lookup.context ?? reader.context)(lookup.method);
    const handle = reader.tell(credential, context, lookup.serverTtlOnly);
    const hit =
      params === ""
        ? core.hit(handle, kind, clock.wall(), clock.steady())
        : core.hitWith(handle, kind, params, isUri, clock.wall(), clock.steady());
    return hit === 0
      ? undefined
      : new Delivery(bodies.get(bodyOf(hit)), detailOf(hit), "hit", "fresh");
  }

  #begin(lookup: Lookup, params: string, identified: Identified): Promise<Delivery> {
    const { driver, reader } = this;
    const { method, shape, mode = "use", itemsOnly = false, signal } = lookup;
    const exchange = new Exchange(this, lookup, params, identified);
    return driver.begin(
      (core, call) => core.lookup(call, reader.handle, method, params, shape, mode, itemsOnly),
      exchange,
      signal,
    );
  }

  /**
   * Lists in the background after a notification, unless that is under way or the server is being
   * left alone for a while. Tells whether the list has changed, and never rejects.
   */
  async revalidate(lookup: Lookup = CATALOG): Promise<boolean> {
    try {
      this.#requireOpen();
      const params = paramsText(lookup.params, this.driver.maxKeyBytes);
      const read = this.reader.read(lookup);
      const identified = read instanceof Promise ? await read : read;
      return await new Exchange(this, lookup, params, identified).refresh(true);
    } catch {
      return false;
    }
  }

  /** The fence and validation, then `route.send("tools/call", …)` in the same tick. May throw. */
  callTool(params: CallToolParams, options: CallToolOptions, route?: ToolRoute): Promise<unknown> {
    requireOption(
      isObject(params) && typeof params.name === "string",
      "params.name must be a string.",
    );
    const digest = options?.digest;
    requireOption(
      typeof digest === "string",
      "digest must be the one that the call was planned against.",
    );
    const { driver, reader } = this;
    const { signal } = options;
    this.#requireOpen(signal);
    const lookup = { ...route, ...CATALOG, signal };
    const fenced = { params: snapshot(params), checksArguments: route?.checksArguments ?? true };
    const anew = route?.mode === "refresh";
    const fence = (credential: RouteCredential): Promise<unknown> => {
      const name = JSON.stringify(fenced.params.name);
      const exchange = new Exchange(this, lookup, "", reader.identity(credential, lookup), fenced);
      const hit = anew ? 0 : driver.now.fenceHit(reader.handle, name, digest);
      if (hit !== 0) return exchange.dispatch(driver.bodies.get(bodyOf(hit)), detailOf(hit));
      return driver.begin(
        (core, call) => core.fence(call, reader.handle, name, digest, anew),
        exchange,
        signal,
      );
    };
    const credential = reader.credentialOf(lookup);
    return isThenable(credential)
      ? reader.once(credential, lookup, signal, fence)
      : fence(credential);
  }

  /** With `anew`, it reads the store whatever memory holds. */
  async peek(anew = false): Promise<PeekedCatalog | undefined> {
    const { driver, reader } = this;
    if (this.#isClosed) return undefined;
    const read = reader.read(CATALOG);
    const exchange = new Exchange(this, CATALOG, "", read instanceof Promise ? await read : read);
    return driver.begin((core, call) => core.peek(call, reader.handle, anew), exchange);
  }

  /** Switches partition at once, and erases the old one. `null` signs out. */
  async rotate(partition: string | null): Promise<void> {
    const { driver, reader } = this;
    const text = partition === null ? undefined : nameText(partition, "partition");
    const { handle, lease } = reader;
    // Only this handle knows which partition to erase again if the store fails.
    lease.isPinned = true;
    reader.rotated(text);
    await driver.begin((core, call) => core.rotate(call, handle, text));
    lease.isPinned = false;
  }

  /** Gives back the endpoint's wasm memory, unless a call is under way. It can still be used. */
  free(): void {
    this.driver.handles.release(this.reader.lease);
  }

  /** Refuses new calls. Those under way go on. */
  close(): void {
    this.#isClosed = true;
    this.reader.lease.isPinned = false;
    this.free();
  }

  /** A request that another endpoint's call has joined goes on for that call. */
  protected abortRefreshes(): void {
    for (const call of this.driver.calls.values())
      if (call.job instanceof Exchange && call.job.isRefreshOf(this))
        this.driver.abandon(call, undefined);
  }

  #requireOpen(signal?: AbortSignal): void {
    signal?.throwIfAborted();
    if (this.#isClosed)
      throw new McpCacheError("authority-changed", "This endpoint is closed. Make another one.");
  }
}

/** What is validated must be what is sent, whatever the caller does with its object meanwhile. */
function snapshot(params: CallToolParams): CallToolParams {
  try {
    return copy(capture(params, Number.POSITIVE_INFINITY) as object) as CallToolParams;
  } catch {
    throw new McpCacheError(
      "invalid-arguments",
      "The arguments are not JSON. Remove any cycle or BigInt from them.",
    );
  }
}
