import { CLOCK, type Clock, systemClock } from "./driver/clock.js";
import { Driver } from "./driver/driver.js";
import { EndpointDriver } from "./driver/endpoint-driver.js";
import { Endpoint } from "./endpoint.js";
import { requireOption } from "./errors.js";
import { checkCacheOptions, nameText, optionalNameText, requireKnown } from "./options.js";
import type { Store } from "./stores/store.js";
import type { CacheableMethod, CacheOptions, EndpointOptions, Principal, Stats } from "./types.js";
import { derivePartition } from "./wasm/generated/core.js";
import { loadWasm } from "./wasm/load.js";
import type { WasmSource } from "./wasm/source.js";

const drivers = /* @__PURE__ */ new WeakMap<McpCache, Driver>();

/** The side of a cache that this package's adapters use, to make an `EndpointDriver`. */
export function driverOfCache(cache: McpCache): Driver {
  const driver = drivers.get(cache);
  requireOption(!!driver, "cache must be an McpCache. Pass what McpCache.open resolves to.");
  return driver;
}

/** A cache for any number of MCP servers and users. */
export class McpCache {
  readonly #driver: Driver;
  readonly #store: Store | undefined;
  /** The counters at `close`, which frees the core that kept them. */
  #final: Stats | undefined;

  protected constructor(options: CacheOptions & { [CLOCK]?: Clock }) {
    this.#driver = new Driver(options, options[CLOCK] ?? systemClock(options.now));
    this.#store = options.store;
    drivers.set(this, this.#driver);
  }

  /** Loads the WebAssembly core, the first time, and makes a cache. It does not touch the store. */
  static async open(options: CacheOptions = {}): Promise<McpCache> {
    checkCacheOptions(options);
    // biome-ignore lint/complexity/noThisInStatic: the main entry's subclass brings the wasm
    const Cache = this ?? McpCache;
    const { wasm } = options;
    const source = wasm === undefined ? Cache.bundledWasm() : () => wasm;
    requireOption(
      source !== undefined,
      "wasm is required with mcp-cache/slim. Pass mcp-cache/core.wasm.",
    );
    await loadWasm(source);
    return new Cache(options);
  }

  protected static bundledWasm(): (() => WasmSource) | undefined {
    return undefined;
  }

  /** One server, as seen by one user. */
  endpoint(options: EndpointOptions): Endpoint {
    return new Endpoint(new EndpointDriver(this.#driver, options));
  }

  /** A one-way partition string, blind to the order of grants. */
  derivePartition(principal: Principal): string {
    requireKnown(principal, "a principal's fields", ["subject", "tenant", "grants"]);
    const { subject, tenant, grants = [] } = principal;
    const iterable = typeof grants === "object" && typeof grants?.[Symbol.iterator] === "function";
    const names = iterable ? [...grants] : [undefined];
    requireOption(
      names.every((grant) => typeof grant === "string"),
      "grants must be an array of strings.",
    );
    requireOption(tenant === undefined || typeof tenant === "string", "tenant must be a string.");
    return derivePartition(
      nameText(subject, "subject"),
      JSON.stringify(tenant) ?? "",
      names.map((grant) => JSON.stringify(grant)),
    );
  }

  /** The host's own change signal, such as a deploy. It covers every partition. */
  async invalidate(target: {
    namespace: string;
    method?: CacheableMethod | undefined;
    uri?: string | undefined;
  }): Promise<void> {
    requireKnown(target, "the options of invalidate", ["namespace", "method", "uri"]);
    const { method, uri } = target;
    const namespace = nameText(target.namespace, "namespace");
    optionalNameText(method, "method");
    optionalNameText(uri, "uri");
    this.#driver.step((core) => core.invalidate(namespace, method, uri), { namespace });
    const failure = await this.#driver.settle();
    if (failure) throw failure;
  }

  /** Erases memory and store: everything, or only a namespace, a partition or both. */
  async clear(
    target: { namespace?: string | undefined; partition?: string | undefined } = {},
  ): Promise<void> {
    requireKnown(target, "the options of clear", ["namespace", "partition"]);
    const namespace = optionalNameText(target.namespace, "namespace");
    const partition = optionalNameText(target.partition, "partition");
    await this.#driver.begin((core, call) => core.clear(call, namespace, partition));
  }

  stats(): Stats {
    if (this.#final) return this.#final;
    const core = this.#driver.now;
    const status = core.storeStatus();
    const store = status === "ready" && this.#store?.fallback ? "fallback" : status;
    return { ...core.counters(), store: this.#store ? store : "none" };
  }

  /** Waits for background refreshes and pending writes. */
  flush(): Promise<void> {
    return this.#driver.flush();
  }

  /** Rejects calls in flight, aborts refreshes, waits for pending writes, and releases everything. */
  async close(): Promise<void> {
    await this.#driver.close(() => {
      this.#final = this.stats();
    });
  }
}
