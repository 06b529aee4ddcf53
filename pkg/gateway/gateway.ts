import { Upstream } from "../http/upstream.js";
import type { HeaderMap } from "../session/headers.js";
import { copyOptions } from "../session/session.js";
import { allow, checkedOrigins, preflight } from "./cors.js";
import { checkGatewayOptions, type GatewayContext, type GatewayOptions } from "./options.js";
import { cachingProxy } from "./proxy.js";
import { metadataRoute } from "./resource-metadata.js";
import { failure } from "./responses.js";

export type Gateway = (request: Request, ctx?: GatewayContext) => Promise<Response>;

/** A caching front for one MCP server and any number of tenants. */
export function createGateway(options: GatewayOptions): Gateway {
  checkGatewayOptions(options);
  const origins = checkedOrigins(options.origins);
  const upstream = new Upstream(copyOptions(options), options.upstream, "upstream");
  const proxy = cachingProxy(options, upstream);
  const metadata = metadataRoute(options.resourceMetadata, upstream, options.onError);
  return async (request, ctx) => {
    const served = metadata?.serve(request);
    if (served) return served;
    const given = headersOf(request);
    const origin = given.get("origin");
    if (origin !== undefined && !origins.has(origin)) return failure("origin");
    const isPreflight = request.method === "OPTIONS" && given.has("access-control-request-method");
    const response = origin && isPreflight ? preflight(request) : await proxy(request, given, ctx);
    metadata?.pointFrom(response, request);
    if (origin) allow(response, origin);
    return response;
  };
}

/** On workerd each call into `Headers` shows in the cost of a hit, and its iterator most of all. */
function headersOf(request: Request): HeaderMap {
  const headers = new Map<string, string>();
  request.headers.forEach((value, name) => void headers.set(name, value));
  return headers;
}
