import type { Stream } from "../session/listener.js";
import { readWithin } from "../streams.js";
import { messagesIn, ServerMessage } from "./message.js";
import { type Answer, cacheStatus, type Detail, type ProxiedRequest } from "./proxied-request.js";
import { formatOf, relay } from "./relay.js";

/** Of what passes through, only a tool list matters and can be large. */
const WATCHED_BYTES = 1024 * 1024;

/** Sends a request that the cache does not answer, and learns from what comes back. */
export async function forward(request: ProxiedRequest, detail: Detail): Promise<Answer> {
  const { session, verb, headers, plans, notices } = request;
  const rpc = verb === "GET" ? session.resumed(headers) : request.rpc;
  const proxied = { ...request, rpc };
  const listens = !request.foreign && (rpc ? rpc.kind === "listen" : verb === "GET");
  const stream = listens ? session.listen(rpc && JSON.parse(rpc.subject || "{}")) : undefined;
  const status = cacheStatus("use", "passed", detail);

  const response = await send(proxied, request.signal).catch((error: unknown) => {
    // A client that leaves before its legacy stream opens has never listened.
    if (!rpc && request.signal?.aborted) stream?.answered(0, false);
    stream?.closed();
    throw error;
  });
  const isStream = response.ok && formatOf(response) === "events";
  if (!rpc) stream?.answered(response.status, isStream);
  if (!response.ok || !formatOf(response)) {
    stream?.closed();
    return { response, cacheStatus: status };
  }

  const opened = response.headers.get("mcp-session-id");
  if (rpc?.kind === "initialize" && opened) session.upstream.keys.opened(opened, rpc.client);
  const listsTools = !request.foreign && rpc?.method === "tools/list";
  const body = relay(response, {
    limit: listsTools && notices ? session.replyLimit : WATCHED_BYTES,
    event: (id) => rpc && !listens && session.passed(headers, id, rpc),
    message(text) {
      const message = new ServerMessage(text, rpc?.id);
      learnFromError(proxied, message);
      if (!rpc || message.kind !== "result") return notify(proxied, message, stream);
      session.replied(rpc.method, message.bytes);
      if (listsTools) session.fetchedTools();
      return listsTools && plans?.listed(message.bytes);
    },
    ended: stream?.closed,
  });
  const carried = stream && isStream ? notices?.carry(body, rpc) : undefined;
  return { response, body: carried ?? body, cacheStatus: status };
}

/** Sends a request and learns from its status. The response is left as it is. */
export async function send(proxied: ProxiedRequest, signal?: AbortSignal): Promise<Response> {
  const { rpc, session, verb } = proxied;
  const response = await session.answered(verb, proxied, await proxied.send(signal ?? null));
  if (rpc && !response.ok && formatOf(response) === "json") {
    // A body that breaks off is for the client to find.
    const text = await readWithin(response.clone().body, WATCHED_BYTES).catch(() => undefined);
    if (text) learnFromError(proxied, new ServerMessage(text, rpc.id));
  }
  return response;
}

/** Applies a message, if it holds notifications. */
export function notify({ session }: ProxiedRequest, message: ServerMessage, stream?: Stream) {
  if (message.kind !== "notification" && message.kind !== "batch") return undefined;
  return Promise.all(messagesIn(message.bytes).map((one) => session.received(one, stream)));
}

function learnFromError({ rpc, session, keepAlive }: ProxiedRequest, message: ServerMessage): void {
  if (message.kind !== "error" || !rpc) return;
  session.failed(rpc.method, rpc.params, message.code);
  keepAlive?.(session.driver.flush());
}
