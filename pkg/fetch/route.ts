import { CATALOG } from "../driver/lookup.js";
import type { HttpSession } from "../http/http-session.js";
import { hasValidHeaders } from "../session/headers.js";
import type { Key } from "../session/request-keys.js";
import type { Params, Send } from "../types.js";
import { ownRequest } from "./own-request.js";
import type { RequestTemplate } from "./request-template.js";

export type TemplateRoute = ReturnType<typeof routeAs>;

/** The route of requests that are made like `template`, whatever the client sends later. */
export function routeAs(session: HttpSession, template: RequestTemplate) {
  const keys: Record<string, Key> = Object.create(null);
  const key = (method: string) =>
    (keys[method] ??= session.upstream.keys.of(template, method, template.context));
  const send: Send = async (method, params, { signal, tool }) => {
    // A call that has not been through the fence comes with no definition.
    if (template.meta && method === "tools/call" && !tool) {
      const { tools } = (await session.lookup({ ...CATALOG, signal })).catalog();
      tool = tools.find((one) => one?.name === params?.name);
    }
    const result = await ownRequest(session, template, { method, params, signal, tool });
    const tools = template.meta && method === CATALOG.method && (result as Params | null)?.tools;
    return Array.isArray(tools)
      ? { ...Object(result), tools: tools.filter(hasValidHeaders) }
      : result;
  };
  return {
    send,
    sessionId: template.headers.get("mcp-session-id"),
    credential: () => key(CATALOG.method).credential(),
    context: (method: string) => key(method).context(),
  };
}
