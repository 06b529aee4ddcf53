/**
 * Writes who is asking, and in what context, as the two texts that entries are keyed on. Stored rows
 * are found by them, so neither form may ever change.
 */
import { type RouteCredential, UNREADABLE } from "../driver/lookup.js";
import { type Pending, then } from "../driver/promises.js";
import { contextText, requireCredential } from "../options.js";
import type { Credential } from "../types.js";
import { isSameInEverySession } from "../wasm/generated/core.js";
import { type HeaderMap, headerRole, withRole } from "./headers.js";
import { Recent } from "./recent.js";
import type { Session, SessionOptions } from "./session.js";

type Options = Pick<SessionOptions, "cache" | "credential" | "context" | "sessions">;

const REMEMBERED_SESSIONS = 1024;

/** What the server can see of an HTTP request, besides its body. */
export interface Visible {
  readonly headers: HeaderMap;
  /** The `credentials` of a browser's request, which decide whether it carries hidden cookies. */
  readonly cookies?: string | undefined;
}

export type Key = ReturnType<RequestKeys["of"]>;

/** The form for HTTP requests to one server. */
export class RequestKeys {
  /** The credential of a request that shows none. */
  readonly anonymous = "[]";
  readonly #constant: string;
  /** Where sessions are shared: a hash of the capabilities that each was opened with. */
  readonly #capabilities: Recent<string> | undefined;

  constructor(
    private readonly options: Options,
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

/** The headers that a client is set to send, by their part in its key. */
export interface ClientHeaders {
  readonly token: string | undefined;
  /** Those besides `Authorization` that belong to the credential. */
  readonly secrets: readonly [string, string][];
  readonly others: readonly [string, string][];
}

const NO_HEADERS: ClientHeaders = { token: undefined, secrets: [], others: [] };

export function clientHeaders(init: HeadersInit | undefined): ClientHeaders {
  if (!init) return NO_HEADERS;
  const headers = new Headers(init);
  const token = headers.get("authorization")?.replace(/^Bearer /, "");
  headers.delete("authorization");
  return { token, secrets: withRole(headers, "credential"), others: withRole(headers, "context") };
}

/** The form for one client on any transport. It must be known before the client has sent anything. */
export class ClientKeys {
  readonly #hostContext: string;
  readonly #credential = memoised((...parts) => parts);
  readonly #context = memoised((protocol, scope, ...rest) => [[protocol, scope], ...rest]);

  constructor(
    private readonly options: Options,
    private readonly session: Session,
  ) {
    this.#hostContext = contextText(options.context);
  }

  /** One token is one credential whoever supplies it. `isWhole`: the transport sends nothing more. */
  credential({ token, secrets }: ClientHeaders, isWhole: boolean): Pending<RouteCredential> {
    return withHostCredential(this.options, (given) => {
      if (typeof given !== "string" && !isWhole) return UNREADABLE;
      const text = this.#credential(token ?? given, given ?? token, secrets);
      // Losing its token after a 401 is no recovery, whatever other secrets a client still sends.
      if (!token && !given) this.session.reader.anonymous = text;
      return text;
    });
  }

  /** `fixed` are the transport's headers, and `own` the call's. */
  context(
    protocol: unknown,
    scope: unknown,
    capabilities: object,
    fixed: ClientHeaders,
    own: ClientHeaders,
  ): string {
    return this.#context(protocol, scope, capabilities, fixed.others, own, this.#hostContext);
  }
}

/** The host's own `credential` covers what it adds to a request out of our sight. */
function withHostCredential<T>(options: Options, join: (given: Credential) => T): Pending<T> {
  return then(options.credential?.(), (given) => {
    requireCredential(given);
    return join(given);
  });
}

/** Keeps the last text, which a hit asks for again with the same parts. */
function memoised(make: (...parts: unknown[]) => unknown): (...parts: unknown[]) => string {
  let last: unknown[] | undefined;
  let text = "";
  return (...parts) => {
    if (!last?.every((part, index) => part === parts[index])) text = JSON.stringify(make(...parts));
    last = parts;
    return text;
  };
}
