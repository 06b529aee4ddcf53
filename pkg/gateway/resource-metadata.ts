import { requireOption } from "../errors.js";
import { absolute } from "../http/options.js";
import type { Upstream } from "../http/upstream.js";
import { isObject } from "../options.js";
import { discard } from "../streams.js";
import { hasPointer, pointingTo } from "./challenge.js";
import { preflight } from "./cors.js";

/** OAuth protected resource metadata (RFC 9728), which tells a client where to sign in. */
export interface ResourceMetadata {
  /** The gateway's URL, as clients are given it. It is the audience of their tokens. */
  resource: string;
  /** The issuer URL of each authorization server. At least one. */
  authorization_servers: readonly string[];
  scopes_supported?: readonly string[];
  [field: string]: unknown;
}

const WELL_KNOWN = "/.well-known/oauth-protected-resource";
const AS_JSON = { headers: { "content-type": "application/json" } };

const empty = (status: number, headers = {}): Response => new Response(null, { status, headers });

/** RFC 9728, section 3.1: the well-known path goes between the host and the resource's own path. */
function metadataUrl(resource: string): URL {
  const url = new URL(resource);
  url.pathname = WELL_KNOWN + (url.pathname === "/" ? "" : url.pathname);
  return url;
}

function isHttpUrl(value: unknown): boolean {
  return typeof value === "string" && /^https?:\/\/[^\s#]+$/.test(value) && !!absolute(value);
}

function checked(metadata: ResourceMetadata): { json: string; url: URL } {
  requireOption(
    isObject(metadata) && isHttpUrl(metadata.resource),
    'resourceMetadata must be "upstream", or an object whose resource is the gateway\'s http or https URL, with no fragment.',
  );
  const servers = metadata.authorization_servers;
  requireOption(
    Array.isArray(servers) && servers.length > 0 && servers.every(isHttpUrl),
    "resourceMetadata must have authorization_servers, an array of one or more issuer URLs.",
  );
  return { json: JSON.stringify(metadata), url: metadataUrl(metadata.resource) };
}

/** The server's own metadata for `path`. */
async function relayed(upstream: Upstream, path: string): Promise<Response> {
  // Anybody may ask, so no path goes on that a server could decode into another.
  if (!/^[\w/~.-]+$/.test(path)) return empty(404);
  const init: RequestInit = { headers: { accept: "application/json" }, redirect: "manual" };
  const { ok, status, body } = await upstream.fetch(new URL(path, upstream.url).href, init);
  if (ok) return new Response(body, AS_JSON);
  discard(body);
  if (status >= 500) return empty(502);
  return path === WELL_KNOWN ? empty(404) : relayed(upstream, WELL_KNOWN);
}

/** Serves the metadata, and points refusals to it. */
export function metadataRoute(
  metadata: ResourceMetadata | "upstream" | undefined,
  upstream: Upstream,
  onError: ((error: unknown) => void) | undefined,
) {
  if (metadata === undefined) return undefined;
  const own = metadata === "upstream" ? undefined : checked(metadata);

  async function answer(request: Request, path: string): Promise<Response> {
    if (request.method === "OPTIONS") return preflight(request, "GET");
    if (request.method !== "GET") return empty(405, { allow: "GET" });
    if (!own)
      return relayed(upstream, path).catch((error: unknown) => {
        onError?.(error);
        return empty(502);
      });
    // Clients differ on whether they keep a last slash.
    const paths = [WELL_KNOWN, own.url.pathname, own.url.pathname.replace(/\/$/, "")];
    return paths.includes(path) ? new Response(own.json, AS_JSON) : empty(404);
  }

  /** Answers a request for a well-known path. It is public, so a page of any origin may read it. */
  function serve(request: Request): Promise<Response> | undefined {
    const path = request.method === "POST" ? "" : new URL(request.url).pathname;
    if (!`${path}/`.startsWith(`${WELL_KNOWN}/`)) return undefined;
    return answer(request, path).then((response) => {
      response.headers.set("access-control-allow-origin", "*");
      return response;
    });
  }

  /** Points a 401 to the metadata, and a 403 that asks for more scope. */
  function pointFrom({ status, headers }: Response, request: Request): void {
    if (status !== 401 && !(status === 403 && headers.get("www-authenticate"))) return;
    const header = headers.get("www-authenticate") ?? "";
    // The server knows best where its own metadata is.
    if (!own && hasPointer(header)) return;
    headers.set(
      "www-authenticate",
      pointingTo((own?.url ?? metadataUrl(request.url)).href, header),
    );
  }
  return { serve, pointFrom };
}
