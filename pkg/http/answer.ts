import type { Delivery } from "../driver/delivery.js";
import { Deferred } from "../driver/promises.js";
import type { Send } from "../types.js";
import { forward } from "./forward.js";
import { envelope, type RpcRequest, ServerMessage } from "./message.js";
import { type Answer, cacheStatus, type ProxiedRequest } from "./proxied-request.js";
import { UpstreamFetch } from "./upstream-fetch.js";

/** Answers a request from the cache or the server. A memory hit needs no promise. May throw. */
export function answer(proxied: ProxiedRequest): Answer | Promise<Answer> {
  const { rpc, session, headers, foreign } = proxied;
  if (rpc?.kind === "mismatch") return forward(proxied, "header-mismatch");
  if (rpc?.kind !== "cache") return forward(proxied, "uncacheable-method");
  const sessionId = headers.get("mcp-session-id");
  const access = session.access({ sessionId, hasProof: headers.has("dpop"), foreign });
  if (access === "other-partition") return forward(proxied, access);
  if (access === "refresh") return forward(proxied, "session-lost");
  if (session.cursors.loops(rpc.method)) return forward(proxied, "cursor-loop");
  return lookUp(proxied, rpc, access === "server-ttl-only");
}

/** Asks the engine, and makes the fetches that it orders. */
function lookUp(proxied: ProxiedRequest, rpc: RpcRequest, serverTtlOnly: boolean) {
  const { session, mode, signal, notices } = proxied;
  const { method, params } = rpc;
  const fetches: UpstreamFetch[] = [];
  let streaming: (() => void) | undefined;
  const send: Send = (_method, _params, { signal, background }) => {
    const onStream = background ? undefined : () => streaming?.();
    const upstream = new UpstreamFetch(proxied, rpc, signal, onStream);
    if (background) return upstream.outcome.finally(() => upstream.close());
    fetches.push(upstream);
    return upstream.outcome;
  };
  const { credential, context } = session.upstream.keys.of(proxied, method);
  const route = { send, credential, context, serverTtlOnly, changed: notices?.changed };
  const found = session.lookup({ method, params, shape: "wire", mode, signal, ...route });
  if (!(found instanceof Promise)) return delivered(proxied, rpc, found);

  const settled = found.catch((error) =>
    error instanceof ServerMessage ? error : Promise.reject(error),
  );
  const wait = async (): Promise<Answer> => {
    const streamed = new Deferred();
    streaming = streamed.resolve;
    const outcome = await Promise.race([settled, streamed.promise]);
    const upstream = fetches.at(-1);
    if (upstream?.kept) {
      // A rotation must reach a sender who is already reading.
      settled.catch((error: unknown) => upstream.abort(error));
      return upstream.handOver(cacheStatus(mode, "not-stored", upstream.kept));
    }
    if (!outcome) return wait();
    if (!(outcome instanceof ServerMessage))
      return delivered(proxied, rpc, outcome, upstream?.source);
    const body = envelope(rpc.id, "error", [outcome.bytes]);
    return { body, cacheStatus: cacheStatus(mode, "joined", "server-error") };
  };
  const answered = wait();
  const ended = Promise.allSettled([found, answered]).then(async () => {
    // A fetch may outlast its own caller, for the sake of those who joined.
    await Promise.allSettled(fetches.map((upstream) => upstream.outcome));
    for (const upstream of fetches) upstream.close();
  });
  proxied.keepAlive?.(ended.then(() => session.driver.flush()));
  return answered;
}

function delivered(proxied: ProxiedRequest, rpc: RpcRequest, found: Delivery, response?: Response) {
  const { disposition, reason, stale, ttlMs = 0 } = found;
  const { cursors } = proxied.session;
  // Another process may have stored half of a circle.
  if (!response) cursors.note(rpc.method, rpc.subject, found.body.bytes());
  if (!response && cursors.loops(rpc.method)) return forward(proxied, "cursor-loop");
  if (rpc.method === "tools/list") proxied.plans?.listed(found.body.bytes());
  const hit = `mcp-cache; hit; ttl=${Math.floor(ttlMs / 1000)}${stale ? "; detail=stale" : ""}`;
  const status = disposition === "hit" ? hit : cacheStatus(proxied.mode, disposition, reason);
  return { response, body: envelope(rpc.id, "result", found.wire()), cacheStatus: status };
}
