export { type CachedFetch, type CachedFetchOptions, cachedFetch } from "./cached-fetch.js";
export {
  type Authorized,
  createGateway,
  type Gateway,
  type GatewayContext,
  type GatewayOptions,
} from "./gateway.js";
export type { Fetch, HeaderList } from "./options.js";
