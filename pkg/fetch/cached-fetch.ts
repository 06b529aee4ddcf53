/// <reference lib="esnext.disposable" preserve="true" />
import { Endpoint } from "../endpoint.js";
import { answer } from "../http/answer.js";
import { modeOf } from "../http/message.js";
import { absolute, type Fetch, type HeaderList, type HttpOptions } from "../http/options.js";
import type { ProxiedRequest } from "../http/proxied-request.js";
import { Upstream } from "../http/upstream.js";
import { requireKnown } from "../options.js";
import { Owners } from "../session/owners.js";
import { copyOptions, SESSION_OPTIONS } from "../session/session.js";
import { fenced } from "./fence.js";
import { FetchCall, respond } from "./fetch-call.js";
import { FetchSession } from "./fetch-session.js";
import { RequestTemplate } from "./request-template.js";
import { routeAs } from "./route.js";

export interface CachedFetchOptions extends HttpOptions {
  /** The MCP endpoint. Requests to any other URL pass through. */
  url: string | URL;
  /** Who is asking, with which grants. In a browser it must cover the user's cookies. */
  partition: string;
  /** What `endpoint` sends until the client has made a request, such as `Authorization`. */
  headers?: HeaderList | undefined;
}

export interface CachedFetch extends Fetch, Disposable {
  /** The same server and partition, with the credential and context that the client last used. */
  readonly endpoint: Endpoint;
  /** Closes `endpoint`, which ends its refreshes. The entries stay in the cache. */
  close(): void;
}

/** A longer request is sent on unread, unless it may be a call that the fence must see. */
const MAX_REQUEST_BYTES = 4 * 1024 * 1024;

/** A `fetch` that gives any Streamable HTTP client the cache. */
export function cachedFetch(options: CachedFetchOptions): CachedFetch {
  const known = [...SESSION_OPTIONS, "url", "headers", "fetch"];
  requireKnown(options, "the options of cachedFetch", known);
  const upstream = new Upstream(copyOptions(options), options.url, "url");
  const { url } = upstream;
  const session = new FetchSession(upstream, options.partition);
  const initial = RequestTemplate.initial(options.headers);
  session.follow(() => initial);
  const endpoint = new Endpoint(session);
  const owners = new Owners(options.cache);
  owners.claim(initial.headers, session.reader.partition);

  async function intercept(call: FetchCall): Promise<Response> {
    const { init } = call;
    const { method: verb = "GET", credentials: cookies = "same-origin" } = init;
    const headers = new Map(new Headers(init.headers));
    const sessionId = headers.get("mcp-session-id");
    const { clients, notices } = session;
    const admitted = owners.claim(headers, session.reader.partition);
    const read = call.read(session.fences ? Infinity : MAX_REQUEST_BYTES);
    const body = read instanceof Promise ? await read : read;
    // A request that a rotation overtook speaks for the last user.
    const foreign = !admitted || clients !== session.clients;
    const plans = session.fences && !foreign ? clients.plansOf(sessionId) : undefined;
    const message = body && verb === "POST" ? session.read(body, headers) : undefined;
    const rpc = typeof message === "object" ? message : undefined;

    const meta = rpc && rpc.kind !== "initialize" ? rpc.client : "";
    const template = () => new RequestTemplate(headers, meta, init);
    // A legacy client first names its session in `notifications/initialized`.
    if (!foreign && (rpc || (message === "notification" && sessionId))) session.follow(template);
    if (rpc?.kind === "initialize" || rpc?.method === "server/discover") session.connected();

    const proxied: ProxiedRequest = {
      session,
      verb,
      headers,
      cookies,
      rpc,
      foreign,
      mode: modeOf(headers, init.cache),
      signal: init.signal ?? undefined,
      plans,
      notices: foreign ? undefined : notices,
      send: async (signal) => call.send(upstream, signal, rpc && body),
    };
    if (!plans || rpc?.kind !== "call") return respond(await answer(proxied), url);
    return respond(await fenced(proxied, rpc, plans, routeAs(session, template())), url);
  }

  const cached: Fetch = async (input, init) => {
    const target = typeof input === "string" || input instanceof URL ? input : input.url;
    if (target !== url && absolute(target) !== url) return upstream.fetch(input, init);
    return intercept(new FetchCall(input, init));
  };
  const close = (): void => endpoint.close();
  return Object.assign(cached, { endpoint, close, [Symbol.dispose]: close });
}
