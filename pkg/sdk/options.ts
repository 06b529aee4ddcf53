import type * as sdk from "@modelcontextprotocol/client";
import { driverOfCache } from "../cache.js";
import { requireOption } from "../errors.js";
import { SESSION_OPTIONS, type SessionOptions } from "../session/session.js";
import { remembering } from "./output-schemas.js";

/** The options of the SDK's own cache, and what takes the place of each. */
const REPLACED = {
  responseCacheStore: "the store option of McpCache.open",
  cachePartition: "partition",
  defaultCacheTtlMs: "fallbackTtlMs",
  listMaxPages: "the limits option of McpCache.open",
} as const;

export interface CachedClientOptions
  extends SessionOptions,
    Omit<sdk.ClientOptions, keyof typeof REPLACED> {
  /** Whether to ask a modern server for its list changes. Default: `true`. */
  listen?: boolean | undefined;
}

export type FencedCallOptions = sdk.CallToolRequestOptions & {
  /** The digest that the call was planned against: the catalog's, or that one tool's. */
  digest?: string | undefined;
};

/** The SDK's cache holds nothing, so it can serve nothing. */
const NO_STORE: sdk.ResponseCacheStore = {
  get: () => undefined,
  set: () => 0,
  delete() {},
  evict() {},
  clear() {},
};

/** A name without its case, separators, unit or plural. */
const stem = (name: string): string => name.toLowerCase().replace(/[_-]|m?s$/g, "");

/** Checks the options, and gives those that the official client starts with. */
export function clientOptions(options: CachedClientOptions): sdk.ClientOptions {
  driverOfCache(options?.cache);
  // Unknown options may be the SDK's, so only a near miss of one of ours can be refused.
  for (const name of Object.keys(options)) {
    const meant = [...SESSION_OPTIONS, "listen"].find((own) => stem(own) === stem(name)) ?? name;
    requireOption(meant === name, `${name} is not an option of CachedClient. Use ${meant}.`);
  }
  const { listen = true, jsonSchemaValidator: own } = options;
  requireOption(typeof listen === "boolean", "listen must be true or false.");
  for (const [name, successor] of Object.entries(REPLACED)) {
    requireOption(
      Reflect.get(options, name) === undefined,
      `${name} is for the SDK's own cache, which CachedClient does not use. Use ${successor}.`,
    );
  }
  return { ...options, responseCacheStore: NO_STORE, jsonSchemaValidator: own && remembering(own) };
}
