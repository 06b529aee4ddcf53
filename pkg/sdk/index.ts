export { CachedClient } from "./client.js";
export type { CachedClientOptions, FencedCallOptions } from "./options.js";
