import { envelope } from "../http/message.js";
import type { Answer } from "../http/proxied-request.js";
import { discard } from "../streams.js";
import { reachesClient } from "../wasm/generated/core.js";
import type { Reservation } from "./buffer-budget.js";
import { METHODS } from "./cors.js";
import { download, jsonBlob } from "./download.js";

const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;
const INTERNAL_ERROR = -32603;

/** The texts are fixed, so that none can tell a client anything about the server. */
const FAILURES = {
  origin: [403, INVALID_REQUEST, "This origin is not allowed."],
  verb: [405, INVALID_REQUEST, "This HTTP method is not allowed."],
  oversized: [413, INVALID_REQUEST, "The request body is too large."],
  unreadable: [400, PARSE_ERROR, "The request body is not JSON, or nests too deep."],
  invalid: [400, INVALID_REQUEST, "The request body is not a JSON-RPC message."],
  cleared: [409, INTERNAL_ERROR, "The cache was cleared during the request. Send it again."],
  unreachable: [502, INTERNAL_ERROR, "The MCP server could not be reached."],
  redirected: [502, INTERNAL_ERROR, "The MCP server answered with a redirect."],
} as const;

/** An error of the gateway's own. `id` is JSON text. */
export function failure(cause: keyof typeof FAILURES, id = "null"): Response {
  const [status, code, message] = FAILURES[cause];
  const body = jsonBlob(envelope(id, "error", [JSON.stringify({ code, message })]));
  return new Response(body, { status, headers: status === 405 ? { allow: METHODS } : {} });
}

/** The client's response, which takes over `reservation`. Nothing if the server sent a redirect. */
export function respond(
  { response, body, cacheStatus }: Answer,
  reservation: Reservation,
): Response | undefined {
  const status = response?.status ?? 200;
  // The client would take its token to wherever it points, and learn of the server's hosts.
  if (status < 200 || (status >= 300 && status < 400)) {
    discard(body instanceof ReadableStream ? body : response?.body);
    return undefined;
  }
  const content = body && download(body, reservation);
  if (!content) reservation.release();
  // A hit is the hot path, and on workerd each header shows in its cost.
  if (!response && content instanceof Blob)
    return new Response(content, { headers: { "cache-status": cacheStatus } });

  const headers = new Headers(
    [...(response?.headers ?? [])].filter(([name]) => reachesClient(name)),
  );
  headers.append("cache-status", cacheStatus);
  // This may answer a GET, and no cache further down can tell one tenant from another.
  headers.set("cache-control", "no-store");
  // The server's reply may be a web page, which must not run as one of the gateway's origin.
  headers.set("content-security-policy", "sandbox");
  if (Array.isArray(body)) headers.set("content-type", "application/json");
  return new Response(content ?? response?.body, { status, headers });
}
