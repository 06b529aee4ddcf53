import { errorCode } from "../driver/fetch.js";
import { CATALOG } from "../driver/lookup.js";
import { hasCode, McpCacheError } from "../errors.js";
import { forward } from "../http/forward.js";
import { envelope, type RpcRequest } from "../http/message.js";
import { type Answer, cacheStatus, type ProxiedRequest } from "../http/proxied-request.js";
import { hasValidHeaders } from "../session/headers.js";
import type { Plans } from "../session/plans.js";
import type { Send } from "../types.js";
import { responses } from "./own-request.js";
import type { TemplateRoute } from "./route.js";

const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;

/** Sends a client's own `tools/call` if the tool is as it was listed. `route` lists as that call. */
export async function fenced(
  proxied: ProxiedRequest,
  call: RpcRequest,
  plans: Plans,
  route: TemplateRoute,
): Promise<Answer> {
  const { session, signal, headers } = proxied;
  const name = JSON.parse(call.subject || "null");
  const pages: unknown[] = [];
  let sent: Promise<Answer> | undefined;
  let isCancelled = false;

  // It gives the driver nothing to wait for, so a check ends however long the tool then takes.
  const dispatch = (detail: "plan-matches" | "uncacheable-method"): void => {
    if (!isCancelled) sent = forward(proxied, detail);
  };
  const send: Send = async (method, ...rest) => {
    if (method === call.method) return dispatch("plan-matches");
    pages.push(await route.send(method, ...rest));
    return pages.at(-1);
  };
  async function check(digest: string | undefined, tool?: unknown): Promise<unknown> {
    // The client's list then had no lifetime of the host's, so it is as good as with no cache.
    const cannotList = headers.has("dpop") || session.cursors.loops(CATALOG.method);
    // A modern client must drop such a tool from its list, as the catalog does.
    const wasDropped = call.client !== "" && !hasValidHeaders(tool);
    if (digest === undefined || cannotList || wasDropped) return dispatch("uncacheable-method");
    const fence = { ...route, send, checksArguments: false };
    return session.callTool({ name }, { digest, signal }, fence);
  }

  const checked = plans.call(name, check, () => {
    // The client never read that far.
    session.cursors.found(CATALOG.method);
    for (const page of pages) plans.listed(Object(page).tools ?? []);
  });
  // The server gets the cancellation first, and would then run the call.
  void session.cancellation(headers, call.id, checked).then(() => (isCancelled = true));
  try {
    await checked;
  } catch (error) {
    // The client's pages are entries apart from the catalog, and its next list must not hit them.
    if (hasCode(error, "catalog-changed")) await session.outdated(CATALOG.method);
    return sent ?? refusal(call.id, error);
  }
  const status = cacheStatus("use", "passed", "aborted");
  return sent ?? { response: new Response(null, { status: 202 }), cacheStatus: status };
}

/** Answers a call with what stopped it. An HTTP error stays one, so the client can sign in again. */
function refusal(id: string, error: unknown): Answer {
  const own = error instanceof McpCacheError ? error.code : undefined;
  if (own === "authority-changed" || own === "invalid-options") throw error;
  const { message, data } = Object(error);
  const ownCode = own === "catalog-changed" ? INVALID_PARAMS : INTERNAL_ERROR;
  const fields = own
    ? { code: ownCode, message: `${own}: ${message}`, data: { code: own } }
    : { code: errorCode(error), message, data };
  const response = responses.get(error as object)?.();
  if (!response && fields.code === undefined) throw error;
  const body =
    fields.code === undefined ? undefined : envelope(id, "error", [JSON.stringify(fields)]);
  return { response, body, cacheStatus: cacheStatus("use", "passed", own ?? "server-error") };
}
