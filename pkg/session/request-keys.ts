import { contextText } from "../options.js";
import { isSameInEverySession } from "../wasm/generated/core.js";
import { type HeaderMap, headerRole } from "./headers.js";
import { type KeyOptions, withHostCredential } from "./keys.js";
import { Recent } from "./recent.js";

const REMEMBERED_SESSIONS = 1024;

/** What the server can see of an HTTP request, besides its body. */
export interface Visible {
  readonly headers: HeaderMap;
  /** The `credentials` of a browser's request, which decide whether it carries hidden cookies. */
  readonly cookies?: string | undefined;
}

export type Key = ReturnType<RequestKeys["of"]>;

/** The key texts of HTTP requests to one server. */
export class RequestKeys {
  /** The credential of a request that shows none. */
  readonly anonymous = "[]";
  readonly #constant: string;
  /** Where sessions are shared: a hash of the capabilities that each was opened with. */
  readonly #capabilities: Recent<string> | undefined;

  constructor(
    private readonly options: KeyOptions,
    url: string,
  ) {
    this.#constant = `${contextText(options.context) || "null"},${JSON.stringify(url)}`;
    if (options.sessions === "shared") this.#capabilities = new Recent(REMEMBERED_SESSIONS);
  }

  /** Notes a new legacy session. A server may well list other tools for other capabilities. */
  opened(session: string, capabilities: string): void {
    const { cache } = this.options;
    this.#capabilities?.set(session, cache.derivePartition({ subject: capabilities || "{}" }));
  }

  /** `more` is further context, as JSON text. */
  of({ headers, cookies }: Visible, method: string, more = "null") {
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
    const credential = () => withHostCredential(this.options, (own) => seen + (own ?? ""));
    return { credential, context: () => context };
  }
}
