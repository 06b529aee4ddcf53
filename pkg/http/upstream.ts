import { requireOption } from "../errors.js";
import { requireFunction } from "../options.js";
import type { HintPolicy } from "../server/policy.js";
import { RequestKeys } from "../session/request-keys.js";
import { discard } from "../streams.js";
import { absolute, type Fetch, type HttpOptions } from "./options.js";

const MAX_REDIRECTS = 5;

/** One MCP server: how requests reach it, and what they are keyed on. */
export class Upstream {
  readonly url: string;
  readonly namespace: string;
  readonly fetch: Fetch;
  readonly keys: RequestKeys;
  /** For results that state none. */
  hints: HintPolicy | undefined;
  /** The size past which a reply streams through uncached, if below the cache's own limit. */
  maxReplyBytes = Infinity;

  /** `option` is the name under which the host gave `url`. */
  constructor(
    readonly options: HttpOptions,
    url: string | URL,
    option: string,
  ) {
    this.url = (url && absolute(url)) || "";
    const problem = `${option} must be the http or https URL of the MCP endpoint.`;
    requireOption(/^https?:/.test(this.url), problem);
    requireFunction(options.fetch, "fetch");
    this.namespace = options.namespace ?? String(url);
    // A browser's `fetch` refuses to be called as another object's method.
    const { fetch: next } = options;
    this.fetch = (input, init) => (next ?? fetch)(input, init);
    this.keys = new RequestKeys(options, this.url);
  }

  /**
   * With `redirect: "manual"`, it follows the redirects that keep the method and stay on the origin,
   * which would lead out of the cache's sight. Any other is the response, so no header leaves.
   */
  async send(init: RequestInit): Promise<Response> {
    // A DPoP proof is for one URL and one use, and a stream too can be sent only once.
    const isOnce = () =>
      new Headers(init.headers).has("dpop") || init.body instanceof ReadableStream;
    const statuses = init.method === "GET" ? [301, 302, 303, 307, 308] : [307, 308];
    for (let hops = 0, at = this.url; ; hops++) {
      const response = await this.fetch(at, init);
      const location = statuses.includes(response.status) && response.headers.get("location");
      const target = location && init.redirect === "manual" ? absolute(location, at) : undefined;
      if (!target?.startsWith(`${new URL(at).origin}/`) || hops === MAX_REDIRECTS || isOnce())
        return response;
      discard(response.body);
      at = target;
    }
  }
}
