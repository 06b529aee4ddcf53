/** The requests that the cache makes for itself, which no client is there to see through. */
import { sleep } from "../driver/promises.js";
import { McpCacheError } from "../errors.js";
import type { HttpSession } from "../http/http-session.js";
import { messagesIn } from "../http/message.js";
import { formatOf, relay } from "../http/relay.js";
import { isObject } from "../options.js";
import { discard, readWithin } from "../streams.js";
import type { Params, SendOptions } from "../types.js";
import type { Outgoing, RequestTemplate } from "./request-template.js";

const DECLINED = { code: -32601, message: "This caller cannot be asked." };
const TOO_LARGE = "The reply is over limits.bytes. Raise that limit.";
/** Before a stream is resumed, unless the server says. */
const RETRY_MS = 1000;
/** Resumed streams in a row that may end with no new event. */
const IDLE_RESUMES = 2;

/** The response behind each HTTP error, which can be made anew for each caller who shares it. */
export const responses = /* @__PURE__ */ new WeakMap<object, () => Response>();

/** Some servers take only integers. These are far from a client's own, and fit in 32 bits. */
let lastId = 2 ** 30;

/** Sends one request, and reads its reply as leniently as clients do. */
export async function ownRequest(
  session: HttpSession,
  template: RequestTemplate,
  { method, params, signal, tool }: SendOptions & { method: string; params: Params | undefined },
): Promise<unknown> {
  const id = ++lastId;
  const limit = session.replyLimit;
  let reply: Params | undefined;
  let eventId: string | undefined;
  let retryMs = RETRY_MS;

  const send = (outgoing: Outgoing) => template.send(session, outgoing, signal);

  async function receive(message: Params): Promise<void> {
    // A server that refuses a request by its headers may never have read the id.
    const answers = Number(message.id) === id || (message.id == null && isObject(message.error));
    if (message.method === undefined && answers) reply ??= message;
    await session.received(message);
    if (message.method === undefined || message.id === undefined) return;
    // A legacy server would wait for its answer for ever.
    const outcome = message.method === "ping" ? { result: {} } : { error: DECLINED };
    discard((await send(template.post({ id: message.id, ...outcome }))).body);
  }

  /** Returns once there is a result, or the response has ended without one. */
  async function read(response: Response): Promise<void> {
    const { ok, status } = response;
    const body = ok ? undefined : await readWithin(response.clone().body, limit);
    let size = 0;
    const watcher = {
      limit,
      message: (text: Uint8Array) => Promise.all(messagesIn(text).map(receive)),
      event: (given: string) => (eventId = given),
      retry: (ms: number) => (retryMs = Math.min(ms, 2 ** 31 - 1)),
    };
    const reader = formatOf(response) && relay(response, watcher).getReader();
    try {
      while (reader && !reply) {
        const { value } = await reader.read();
        if (!value) break;
        size += value.length;
      }
    } catch (error) {
      if (!eventId || signal.aborted) throw error;
    } finally {
      discard(reader ?? response.body);
    }
    const { message, code, data } = Object(reply?.error);
    if (isObject(reply?.error) || !ok) {
      const error = new Error(message ?? `The MCP server answered HTTP ${status}.`);
      if (!ok) responses.set(error, () => new Response(body?.length ? body : null, response));
      throw Object.assign(error, reply?.error && { code, data }, { status });
    }
    if (!reply && size > limit) throw new McpCacheError("limit-exceeded", TOO_LARGE);
    const fault = `The server answered HTTP ${status} with neither JSON nor an event stream. Check that url is the MCP endpoint.`;
    if (!reader) throw new McpCacheError("invalid-result", fault);
  }

  await read(await send(template.request(id, method, params, tool)));
  for (let idle = 0; !reply && eventId && idle < IDLE_RESUMES; ) {
    const from = eventId;
    await sleep(retryMs, signal);
    await read(await send(template.resumption(from)));
    idle = eventId === from ? idle + 1 : 0;
  }
  if (reply) return reply.result;
  const fault = `The server's response ended with no reply to request ${id}. The request may have been carried out.`;
  throw new McpCacheError("invalid-result", fault);
}
