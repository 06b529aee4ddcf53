export { McpCache } from "./cache.js";
export type { Endpoint } from "./endpoint.js";
export { McpCacheError, type McpCacheErrorCode } from "./errors.js";
export { indexedDbStore } from "./stores/indexeddb.js";
export { memoryStore } from "./stores/memory.js";
export type { LocalStoreOptions } from "./stores/options.js";
export type { KeyPattern, Row, Store } from "./stores/store.js";
export type * from "./types.js";
export type { WasmSource } from "./wasm/load.js";
