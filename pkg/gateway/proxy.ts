import { McpCacheError } from "../errors.js";
import { answer } from "../http/answer.js";
import { HttpSession } from "../http/http-session.js";
import { modeOf } from "../http/message.js";
import type { ProxiedRequest } from "../http/proxied-request.js";
import type { Upstream } from "../http/upstream.js";
import { type HintPolicy, type HintPolicyOptions, hintPolicy } from "../server/policy.js";
import type { HeaderMap } from "../session/headers.js";
import { Recent } from "../session/recent.js";
import { discard } from "../streams.js";
import { upstreamHeaders } from "./authorized.js";
import { Reservation } from "./buffer-budget.js";
import type { GatewayContext, GatewayOptions } from "./options.js";
import { failure, respond } from "./responses.js";
import { Upload } from "./upload.js";

const MAX_BODY_BYTES = 4 * 1024 * 1024;
const MAX_BUFFERED_BYTES = 16 * 1024 * 1024;
/** A session holds no entries, so a tenant who has lost theirs loses no hit. */
const SESSIONS = 1024;

/** Authorizes an MCP request, and answers it from the cache or the server. */
export function cachingProxy(options: GatewayOptions, upstream: Upstream) {
  const { authorize, onError, hints } = options;
  const { maxBodyBytes = MAX_BODY_BYTES, maxBufferedBytes = MAX_BUFFERED_BYTES } = options;
  const reservations = new Set<Reservation>();
  const sessions = new Recent<HttpSession>(SESSIONS, (session) => session.free());
  upstream.hints = hints === undefined || isPolicy(hints) ? hints : hintPolicy(hints);
  upstream.maxReplyBytes = maxBodyBytes;
  // A wrong endpoint option should fail here, and not on the first request.
  new HttpSession(upstream, "trial").free();

  return async (request: Request, given: HeaderMap, ctx?: GatewayContext): Promise<Response> => {
    const verdict = await authorize(request);
    // A copy, as the host may give the same response to every origin, or an immutable one.
    if (verdict instanceof Response) return new Response(verdict.body, verdict);
    const headers = upstreamHeaders(given, verdict);
    const { partition } = verdict;

    const verb = request.method;
    if (verb !== "POST" && verb !== "GET" && verb !== "DELETE") return failure("verb");
    const reservation = new Reservation(maxBufferedBytes, reservations);
    const upload = new Upload(maxBodyBytes, reservation);
    const fail: typeof failure = (cause, id) => {
      reservation.release();
      return failure(upload.tooLarge ? "oversized" : cause, id);
    };
    const body = verb === "POST" ? await upload.read(request, given) : null;
    if (upload.tooLarge) return fail("oversized");
    const session =
      sessions.get(partition) ?? sessions.set(partition, new HttpSession(upstream, partition));
    const message = body instanceof Uint8Array && session.read(body, headers);
    if (message === "unreadable" || message === "invalid") return fail(message);
    const rpc = typeof message === "object" ? message : undefined;

    const proxied: ProxiedRequest = {
      verb,
      headers,
      rpc,
      mode: modeOf(given),
      signal: request.signal,
      session,
      send: (signal) => {
        const init = { method: verb, headers: Object.fromEntries(headers), body, signal };
        return upstream.send({ ...init, redirect: "manual", duplex: "half" } as RequestInit);
      },
      reserve: (more) => reservation.reserve(more),
      keepAlive: ctx && ((work) => ctx.waitUntil(work)),
    };
    try {
      const response = respond(await answer(proxied), reservation);
      if (response && !upload.tooLarge) return response;
      // workerd ends an upload that has failed as if it were whole, and the server answers that.
      discard(response?.body);
      return fail("redirected", rpc?.id);
    } catch (error) {
      const code = error instanceof McpCacheError ? error.code : undefined;
      if (code === "invalid-options") throw error;
      if (code === "authority-changed") return fail("cleared", rpc?.id);
      if (!request.signal.aborted && !upload.tooLarge) onError?.(error);
      return fail("unreachable", rpc?.id);
    }
  };
}

function isPolicy(hints: HintPolicy | HintPolicyOptions): hints is HintPolicy {
  return typeof (hints as Partial<HintPolicy> | null)?.apply === "function";
}
