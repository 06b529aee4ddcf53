import type * as sdk from "@modelcontextprotocol/client";
import { type Lookup, type Route, type RouteCredential, UNREADABLE } from "../driver/lookup.js";
import { type Pending, then } from "../driver/promises.js";
import { contextText } from "../options.js";
import { MODERN_REVISION, withRole } from "../session/headers.js";
import { hostCredential, type Session, type SessionOptions } from "../session/session.js";
import type { ClientSettings } from "./base-client.js";
import { headersOf, isReadable, tokenOf } from "./transport.js";

/** A request's headers, as the key sees them. */
interface KeyedHeaders {
  readonly token: string | undefined;
  /** Those besides `Authorization` that belong to the credential. */
  readonly secrets: readonly [string, string][];
  readonly others: readonly [string, string][];
}

const NO_HEADERS: KeyedHeaders = { token: undefined, secrets: [], others: [] };

function keyed(init: HeadersInit | undefined): KeyedHeaders {
  if (!init) return NO_HEADERS;
  const headers = new Headers(init);
  const token = headers.get("authorization")?.replace(/^Bearer /, "");
  headers.delete("authorization");
  return { token, secrets: withRole(headers, "credential"), others: withRole(headers, "context") };
}

/** Keeps the last text, which a hit asks for again with the same parts. */
function memoised<Parts extends unknown[]>(make: (...parts: Parts) => unknown) {
  let last: Parts | undefined;
  let text = "";
  return (...parts: Parts): string => {
    if (!last?.every((part, index) => part === parts[index])) text = JSON.stringify(make(...parts));
    last = parts;
    return text;
  };
}

/** Who is asking and in what context, read from the client and its transport on every call. */
export class Identity {
  /** The latest transport. It still tells who the user is after it has closed. */
  transport: sdk.Transport | undefined;
  /** The revision that was negotiated last, if any is known. */
  revision: string | undefined;
  /** Stands for a legacy session that has no ID, as it is the connection itself. */
  connectionId: string | undefined;
  readonly #hostContext: string;
  // Stored rows are found by these two texts, so their form must never change.
  readonly #credentialText = memoised((token: unknown, given: unknown, secrets: unknown) => [
    token ?? given,
    given ?? token,
    secrets,
  ]);
  readonly #contextText = memoised((protocol: unknown, scope: unknown, ...rest: unknown[]) => [
    [protocol, scope],
    ...rest,
  ]);
  #seen: { text: string; headers: KeyedHeaders } | undefined;

  constructor(
    private readonly session: Session,
    private readonly settings: ClientSettings,
    private readonly options: SessionOptions,
  ) {
    this.#hostContext = contextText(options.context);
  }

  /** The credential of a request that went out with these headers, or else of the next one. */
  readonly credentialOf = (headers?: HeadersInit): Pending<RouteCredential> =>
    headers ? this.#join(keyed(headers)) : this.#current(this.#fixedHeaders());

  /** How a call with `headers` of its own is keyed. */
  route(headers?: HeadersInit): Route {
    const own = keyed(headers);
    const context = (method: string): string => {
      const shared = this.session.sharesSession(method);
      const session = shared ? null : (this.transport?.sessionId ?? this.connectionId);
      return this.#context(this.revision ?? MODERN_REVISION, session, own);
    };
    const credential = (): Pending<RouteCredential> => {
      const fixed = this.#fixedHeaders();
      const { secrets } = keyed([...new Map([...fixed.secrets, ...own.secrets])]);
      return this.#current({ ...fixed, secrets });
    };
    return { context, credential: own.secrets.length > 0 ? credential : undefined };
  }

  /** Discovery comes before any revision or session, so its context has what decides them. */
  discovery(headers?: HeadersInit): Lookup {
    const { negotiation, versions } = this.settings;
    const context = () => this.#context(negotiation?.mode ?? "auto", versions, keyed(headers));
    return { method: "server/discover", shape: "result", context };
  }

  #context(protocol: unknown, scope: unknown, own: KeyedHeaders): string {
    const { capabilities } = this.settings;
    const { others } = this.#fixedHeaders();
    return this.#contextText(protocol, scope, capabilities, others, own, this.#hostContext);
  }

  #current(fixed: KeyedHeaders): Pending<RouteCredential> {
    const provided = this.transport && tokenOf(this.transport);
    return then(provided, (token) => this.#join(token ? { ...fixed, token } : fixed));
  }

  #fixedHeaders(): KeyedHeaders {
    const init = this.transport && headersOf(this.transport);
    if (!init) return NO_HEADERS;
    const text = JSON.stringify(Symbol.iterator in init ? [...init] : init);
    if (this.#seen?.text !== text) this.#seen = { text, headers: keyed(init) };
    return this.#seen.headers;
  }

  /** One token is one credential whoever supplies it, so that it is the same before `connect`. */
  #join({ token, secrets }: KeyedHeaders): Pending<RouteCredential> {
    return then(hostCredential(this.options), (given) => {
      const isHidden = typeof given !== "string" && this.transport && !isReadable(this.transport);
      if (isHidden) return UNREADABLE;
      const text = this.#credentialText(token, given, secrets);
      // Losing its token after a 401 is no recovery, whatever other secrets a client still sends.
      if (!token && !given) this.session.reader.anonymous = text;
      return text;
    });
  }
}
