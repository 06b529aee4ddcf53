import { requireOption } from "../errors.js";
import type { HeaderList } from "../http/options.js";
import { requireKnown } from "../options.js";
import { type HeaderMap, reachesServer } from "../session/headers.js";

/** Who a request is from, and what to tell the server. */
export interface Authorized {
  /** See `McpCache.derivePartition`. */
  partition: string;
  /** Sent to the server with the protocol's own headers. No other header of the client's is. */
  headers?: HeaderList | undefined;
}

/** Checks what `authorize` gave, and adds its headers to those of the client's that go on. */
export function upstreamHeaders(given: HeaderMap, verdict: Authorized): HeaderMap {
  requireKnown(verdict, "what authorize returns", ["partition", "headers"]);
  const { partition, headers: added = {} } = verdict;
  requireOption(
    typeof partition === "string" && partition !== "",
    "authorize must return a non-empty partition, or a Response.",
  );
  requireOption(Object(added) === added, "authorize must return headers as an object.");
  const headers = new Map<string, string>();
  for (const [name, value] of given) if (reachesServer(name)) headers.set(name, value);
  for (const [name, value] of Symbol.iterator in added ? added : Object.entries(added)) {
    requireOption(typeof value === "string", "authorize must return headers that are strings.");
    headers.set(name.toLowerCase(), value);
  }
  return headers;
}
