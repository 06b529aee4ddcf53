export { McpCacheObject } from "./object.js";
export { type DurableObjectStoreOptions, durableObjectStore, type ObjectBinding } from "./store.js";
