import { then } from "../driver/promises.js";
import { requireOption } from "../errors.js";
import { contextText, requireFunction } from "../options.js";
import type { HintPolicy } from "../server/policy.js";
import { headerRole } from "../session/headers.js";
import { Recent } from "../session/recent.js";
import { hostCredential } from "../session/session.js";
import type { ReadCredential } from "../types.js";
import { isSameInEverySession } from "../wasm/generated/core.js";
import type { HeaderMap } from "./message.js";
import { absolute, type Fetch, type HttpOptions } from "./options.js";
import { discard } from "./streams.js";

const REMEMBERED_SESSIONS = 1024;
const MAX_REDIRECTS = 5;

/** The credential of a request that shows none. */
export const NO_CREDENTIAL = "[]";

/** What the server can see of a request, besides its body. */
export interface Visible {
  readonly headers: HeaderMap;
  /** The `credentials` of a browser's request, which decide whether it carries hidden cookies. */
  readonly cookies?: string | undefined;
}

export interface Key {
  readonly credential: ReadCredential;
  readonly context: () => string;
}

/** One MCP server: how requests reach it, and what they are keyed on. */
export class Upstream {
  readonly url: string;
  readonly namespace: string;
  readonly fetch: Fetch;
  /** For results that state none. */
  hints: HintPolicy | undefined;
  /** The size past which a reply streams through uncached, if below the cache's own limit. */
  maxReplyBytes = Infinity;
  readonly #constant: string;
  /** Where sessions are shared: a hash of the capabilities that each was opened with. */
  readonly #capabilities: Recent<string> | undefined;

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
    this.#constant = `${contextText(options.context) || "null"},${JSON.stringify(this.url)}`;
    if (options.sessions === "shared") this.#capabilities = new Recent(REMEMBERED_SESSIONS);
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

  /** Notes a new legacy session. A server may well list other tools for other capabilities. */
  opened(session: string, capabilities: string): void {
    const { cache } = this.options;
    this.#capabilities?.set(session, cache.derivePartition({ subject: capabilities || "{}" }));
  }

  /** `more` is further context, as JSON text. */
  keyOf({ headers, cookies }: Visible, method: string, more = "null"): Key {
    const secrets: string[] = [];
    const others: (string | undefined)[] = [cookies];
    for (const [name, value] of headers) {
      const role = headerRole(name);
      if (role === "credential") secrets.push(name, value);
      else if (role === "session" && this.#capabilities && isSameInEverySession(method))
        others.push("", this.#capabilities.get(value));
      else if (role !== "neutral" && role !== "proof") others.push(name, value);
    }
    const context = `[${this.#constant},${JSON.stringify(others)},${more}]`;
    const seen = JSON.stringify(secrets);
    const credential = () => then(hostCredential(this.options), (own) => seen + (own ?? ""));
    return { credential, context: () => context };
  }
}
