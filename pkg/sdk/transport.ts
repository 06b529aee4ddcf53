/**
 * All that this package reads of a transport and that the SDK's types keep private. If the SDK moves
 * any of it, the transport counts as one that cannot be read, and nothing is reused on a guess.
 */
import type * as sdk from "@modelcontextprotocol/client";

interface Internals extends sdk.Transport {
  readonly _authProvider?: sdk.AuthProvider | undefined;
  readonly _requestInit?: RequestInit | undefined;
  _fetch?: sdk.FetchLike | undefined;
}

/** Whether `tokenOf` and `headersOf` give all that the transport sends, and its statuses show. */
export function isReadable(transport: Internals): boolean {
  // The stdio and the in-process transport send no headers.
  if ("_serverParams" in transport || "_otherTransport" in transport) return true;
  if (!("_authProvider" in transport && "_requestInit" in transport && "_fetch" in transport))
    return false;
  return !transport._authProvider || typeof transport._authProvider.token === "function";
}

export function tokenOf(transport: Internals): Promise<string | undefined> | string | undefined {
  return transport._authProvider?.token?.();
}

/** The transport reads these anew for each request, so the host may change them. */
export function headersOf(transport: Internals): HeadersInit | undefined {
  return transport._requestInit?.headers;
}

/** Puts `wrap` around an HTTP transport's `fetch`, and tells whether it could. */
export function wrapFetch(
  transport: Internals,
  wrap: (inner: sdk.FetchLike, ...request: Parameters<sdk.FetchLike>) => Promise<Response>,
): boolean {
  if (!("_fetch" in transport)) return false;
  transport._fetch = wrap.bind(undefined, transport._fetch ?? ((url, init) => fetch(url, init)));
  return true;
}
