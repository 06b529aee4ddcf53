/** Between Fetch's own types and ours. */
import { type Bytes, concat, encode } from "../bytes.js";
import type { Answer } from "../http/proxied-request.js";
import type { Upstream } from "../http/upstream.js";
import { readWithin } from "../streams.js";

/** One call of `fetch` for the server's URL, in any form of its arguments. */
export class FetchCall {
  /** A copy, as a miss is sent later and must be what it was keyed as. */
  readonly init: RequestInit;
  /** MCP clients give a URL and a string. Anything else is left to `Request` to make sense of. */
  readonly #request: Request | undefined;

  constructor(input: string | URL | Request, init: RequestInit = {}) {
    const isPlain =
      (typeof input === "string" || input instanceof URL) && !(init instanceof Request);
    if (isPlain && typeof (init.body ?? "") === "string") {
      const [headers, method] = [init.headers ?? {}, init.method ?? "GET"];
      const copy = Symbol.iterator in headers ? new Headers(headers) : { ...headers };
      this.init = { ...init, headers: copy, method: method.toUpperCase() };
      return;
    }
    this.#request = new Request(input, init);
    const { method, headers, credentials, cache, redirect, signal } = this.#request;
    const own = init instanceof Request ? {} : init;
    this.init = { ...own, method, headers, credentials, cache, redirect, signal, body: null };
  }

  /** The body, unless it is longer than `limit`. */
  read(limit: number): Bytes | undefined | Promise<Bytes | undefined> {
    if (this.#request) return readWithin(this.#request.clone().body, limit);
    const text = (this.init.body ?? "") as string;
    return text.length > limit ? undefined : encode(text);
  }

  /** With the `body` that was read, it can be sent more than once. */
  send(upstream: Upstream, signal: AbortSignal | null, body?: Bytes): Promise<Response> {
    if (!this.#request) return upstream.send({ ...this.init, signal });
    return upstream.fetch(this.#request, { ...this.init, signal, body: body ?? null });
  }
}

export function respond({ response, body, cacheStatus }: Answer, url: string): Response {
  if (response && !body) return response;
  const headers = new Headers(response?.headers);
  if (Array.isArray(body)) {
    headers.set("content-type", "application/json");
    for (const name of ["content-encoding", "content-length", "transfer-encoding"])
      headers.delete(name);
  }
  headers.append("cache-status", cacheStatus);
  const { status = 200, statusText = "OK" } = response ?? {};
  const content = Array.isArray(body) ? concat(body) : body;
  return Object.defineProperties(new Response(content, { status, statusText, headers }), {
    url: { value: response?.url ?? url },
    redirected: { value: response?.redirected ?? false },
  });
}
