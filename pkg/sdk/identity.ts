import type * as sdk from "@modelcontextprotocol/client";
import type { Lookup, Route, RouteCredential } from "../driver/lookup.js";
import { andThen, type Pending } from "../driver/promises.js";
import { type ClientHeaders, type ClientKeys, clientHeaders } from "../session/client-keys.js";
import { MODERN_REVISION } from "../session/headers.js";
import type { Session } from "../session/session.js";
import type { ClientSettings } from "./base-client.js";
import { headersOf, isReadable, tokenOf } from "./transport.js";

/** Reads who is asking, and in what context, from the client and its transport on every call. */
export class Identity {
  /** The latest transport. It still tells who the user is after it has closed. */
  transport: sdk.Transport | undefined;
  /** The revision that was negotiated last, if any is known. */
  revision: string | undefined;
  /** Stands for a legacy session that has no ID, as it is the connection itself. */
  connectionId: string | undefined;
  #seen = { text: "", headers: clientHeaders(undefined) };

  constructor(
    private readonly session: Session,
    private readonly settings: ClientSettings,
    private readonly keys: ClientKeys,
  ) {}

  /** The credential of a request that went out with these headers, or else of the next one. */
  readonly credentialOf = (sent?: HeadersInit): Pending<RouteCredential> =>
    sent ? this.#credential(clientHeaders(sent), false) : this.#credential(this.#fixed(), true);

  /** How a call with `headers` of its own is keyed. */
  route(headers?: HeadersInit): Route {
    const own = clientHeaders(headers);
    const context = (method: string): string => {
      const shared = this.session.sharesSession(method);
      const session = shared ? null : (this.transport?.sessionId ?? this.connectionId);
      return this.#context(this.revision ?? MODERN_REVISION, session, own);
    };
    const credential = (): Pending<RouteCredential> => {
      const { secrets } = clientHeaders([...new Map([...this.#fixed().secrets, ...own.secrets])]);
      return this.#credential({ ...this.#fixed(), secrets }, true);
    };
    return { context, credential: own.secrets.length > 0 ? credential : undefined };
  }

  /** Discovery comes before any revision or session, so its context has what decides them. */
  discovery(headers?: HeadersInit): Lookup {
    const { negotiation, versions } = this.settings;
    const context = () =>
      this.#context(negotiation?.mode ?? "auto", versions, clientHeaders(headers));
    return { method: "server/discover", shape: "result", context };
  }

  #context(protocol: unknown, scope: unknown, own: ClientHeaders): string {
    return this.keys.context(protocol, scope, this.settings.capabilities, this.#fixed(), own);
  }

  #credential(headers: ClientHeaders, asksProvider: boolean): Pending<RouteCredential> {
    const { transport, keys } = this;
    return andThen(asksProvider && transport && tokenOf(transport), (token) =>
      keys.credential(token ? { ...headers, token } : headers, !transport || isReadable(transport)),
    );
  }

  #fixed(): ClientHeaders {
    const init = this.transport && headersOf(this.transport);
    const text = init ? JSON.stringify(Symbol.iterator in init ? [...init] : init) : "";
    if (this.#seen.text !== text) this.#seen = { text, headers: clientHeaders(init) };
    return this.#seen.headers;
  }
}
