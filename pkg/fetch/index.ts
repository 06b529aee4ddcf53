export type { Authorized } from "../gateway/authorized.js";
export { createGateway, type Gateway } from "../gateway/gateway.js";
export type { GatewayContext, GatewayOptions } from "../gateway/options.js";
export type { ResourceMetadata } from "../gateway/resource-metadata.js";
export type { Fetch, HeaderList } from "../http/options.js";
export { type CachedFetch, type CachedFetchOptions, cachedFetch } from "./cached-fetch.js";
