import { type RouteCredential, UNREADABLE } from "../driver/lookup.js";
import type { Pending } from "../driver/promises.js";
import { contextText } from "../options.js";
import { withRole } from "./headers.js";
import { type KeyOptions, withHostCredential } from "./keys.js";
import type { Session } from "./session.js";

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

/** The key texts of one client on any transport. They must be known before the client has sent anything. */
export class ClientKeys {
  readonly #hostContext: string;
  readonly #credential = memoised((...parts) => parts);
  readonly #context = memoised((protocol, scope, ...rest) => [[protocol, scope], ...rest]);

  constructor(
    private readonly options: KeyOptions,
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
