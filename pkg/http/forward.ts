import { type Heard, readHeard } from "./message.js";
import { type Answer, cacheStatus, type Passage } from "./passage.js";
import { formatOf, relay } from "./relay.js";
import { discard, readWithin } from "./streams.js";

/** Only notifications and errors matter in what passes through, and they are small. */
const WATCHED_BYTES = 1024 * 1024;

/** Sends a request that the cache cannot answer, and learns from what comes back. */
export async function forward(passage: Passage): Promise<Answer> {
  const { rpc, verb } = passage;
  const listener = verb === "GET" || rpc?.kind === "listen" ? {} : undefined;
  const ended = (): void => listener && passage.link().listenEnded(listener);
  const reason = rpc?.kind === "mismatch" ? "header-mismatch" : "uncacheable-method";
  const status = cacheStatus("use", "passed", reason);

  if (listener) passage.link().listenRequested();
  const response = await passage.send(passage.signal).catch((error: unknown) => {
    ended();
    throw error;
  });
  if (verb === "DELETE" && response.ok) passage.site.keying.ended(passage);
  const format = formatOf(response);
  if (!response.ok || !format) {
    ended();
    await learnFromStatus(passage, response);
    return { response, cacheStatus: status };
  }

  const session = response.headers.get("mcp-session-id");
  if (rpc?.kind === "initialize" && session) passage.site.keying.opened(session, rpc.client);
  // A legacy stream has no acknowledgement.
  if (listener && !rpc) passage.link().listening(listener, "healthy");
  const body = relay(response, format, {
    limit: WATCHED_BYTES,
    message(text) {
      const heard = readHeard(text, rpc?.id ?? "");
      const link = passage.link();
      if (listener && heard.kind === "acknowledgement") link.listening(listener, "acknowledged");
      if (listener && heard.kind === "notification") link.listening(listener, "healthy");
      learnFromError(passage, heard);
      return link.notify(heard);
    },
    ended,
  });
  return { response, body, cacheStatus: status };
}

/** Takes the signals from an HTTP error, and leaves the response as it is. */
export async function learnFromStatus(passage: Passage, response: Response): Promise<void> {
  const { rpc, site } = passage;
  if (response.status === 404 && rpc) site.keying.ended(passage);
  try {
    if (response.status === 401 || response.status === 403) {
      const credential = await site.keying.of(passage, "").credential();
      await passage.link().port.unauthorized(credential);
    } else if (rpc && !response.ok && formatOf(response) === "json") {
      // A body that breaks off is for the client to find.
      const text = await readWithin(response.clone().body, WATCHED_BYTES).catch(() => undefined);
      if (text) learnFromError(passage, readHeard(text, rpc.id));
    }
  } catch (error) {
    discard(response.body);
    throw error;
  }
}

function learnFromError(passage: Passage, { kind, code }: Heard): void {
  const { rpc, site } = passage;
  if (kind !== "error" || !rpc) return;
  passage.link().port.failed(rpc.method, rpc.params, code);
  passage.keepAlive?.(site.cache.flush());
}
