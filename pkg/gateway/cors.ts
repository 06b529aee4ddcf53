import { requireOption } from "../errors.js";

const ORIGIN = /^[a-z][a-z\d+.-]*:\/\/[^\sA-Z/?#*@]+$/;

export const METHODS = "GET, POST, DELETE";

export function checkedOrigins(origins: readonly string[] = []): ReadonlySet<string> {
  requireOption(
    Array.isArray(origins) && origins.every((origin) => ORIGIN.test(origin)),
    'origins must be an array of exact origins, such as "https://app.example.com", with no path or wildcard.',
  );
  return new Set(origins);
}

/** Allows any header, as `authorize` may read any, and `Mcp-Param-*` has no fixed names. */
export function preflight(request: Request, methods = METHODS): Response {
  const headers = {
    "access-control-allow-methods": methods,
    "access-control-allow-headers": request.headers.get("access-control-request-headers") ?? "",
    "access-control-max-age": "7200",
    vary: "Access-Control-Request-Headers",
  };
  return new Response(null, { status: 204, headers });
}

/** Lets a page of a listed origin read the response. */
export function allow({ headers }: Response, origin: string): void {
  headers.set("access-control-allow-origin", origin);
  headers.set("access-control-allow-credentials", "true");
  headers.append(
    "access-control-expose-headers",
    "Cache-Status, DPoP-Nonce, Mcp-Protocol-Version, Mcp-Session-Id, Retry-After, WWW-Authenticate",
  );
  headers.append("vary", "Origin");
}
