/** An HTTP transport deals with a refreshed token and a broken stream without a word to its client. */
import { Deferred } from "../driver/promises.js";
import { tap } from "../streams.js";
import { statusOf } from "./errors.js";
import { filterFor } from "./listener.js";
import { probing } from "./probe.js";
import type { Requests } from "./requests.js";
import { wrapFetch } from "./transport.js";

/**
 * Shows a session the transport's statuses. If it can show its streams too, it gives a promise for
 * the answer to the first one.
 */
export function watchHttp(requests: Requests): Promise<void> | undefined {
  const { client, transport, session, options } = requests;
  const stopped = requests.stopped.signal;
  const firstAnswer = new Deferred();

  function report(status: number, sessionId?: string, verb?: string, headers?: Headers): void {
    if (stopped.aborted || (status === 403 && probing.has(transport))) return;
    session
      .status(status, { verb, sessionId, credential: () => options.credentialOf(headers) })
      .catch((error: Error) => client.onerror?.(error));
  }

  /** Follows a legacy server's stream of notifications to its end. */
  function follow(response: Response): Response {
    const { ok, status, body } = response;
    const isRedirect = status >= 300 && status < 400;
    if (stopped.aborted || isRedirect || (client.getServerCapabilities() && !filterFor(client)))
      return response;
    const stream = session.listen();
    firstAnswer.resolve();
    stream.answered(status, ok && !!body);
    if (!ok || !body) return response;
    const ended = (): void => {
      stopped.removeEventListener("abort", ended);
      stream.closed();
    };
    stopped.addEventListener("abort", ended);
    return new Response(tap(body, { ended }), response);
  }

  const seesHttp = wrapFetch(transport, async (inner, url, init) => {
    const { method = "GET", body } = init ?? {};
    const response = await inner(url, init);
    const headers = new Headers(init?.headers);
    report(response.status, headers.get("mcp-session-id") ?? undefined, method, headers);
    if (typeof body === "string") requests.posted(body, response.status, headers);
    return method === "GET" ? follow(response) : response;
  });
  if (seesHttp) return firstAnswer.promise;

  // Of a transport that wraps another, only the final outcomes show.
  const { onerror, onmessage } = transport;
  transport.onerror = (error) => {
    if (statusOf(error)) report(statusOf(error), transport.sessionId);
    // Its stream may have broken, so what was listed before is no evidence for a call.
    else if (transport.hasPerRequestStream && !stopped.aborted) session.connected();
    onerror?.(error);
  };
  transport.onmessage = (message, extra) => {
    if (transport.sessionId) report(200, transport.sessionId);
    onmessage?.(message, extra);
  };
  return undefined;
}
