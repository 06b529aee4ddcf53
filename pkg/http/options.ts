import type { SessionOptions } from "../session/session.js";

export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

export type HeaderList = Headers | Record<string, string> | [string, string][];

/** What `cachedFetch` and the gateway both take, but for the gateway's lack of a fence. */
export interface HttpOptions extends Omit<SessionOptions, "namespace" | "partition"> {
  /** The host's own name for the server. Default: its URL, as given. */
  namespace?: string | undefined;
  /** Reaches the server. Default: the global `fetch`. */
  fetch?: Fetch | undefined;
}

/** A URL as `fetch` would take it, or `undefined` if it would not. */
export function absolute(url: string | URL, base = globalThis.location?.href): string | undefined {
  try {
    return new URL(url, base).href.replace(/#.*/, "");
  } catch {
    return undefined;
  }
}
