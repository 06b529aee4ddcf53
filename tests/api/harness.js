import { McpCache } from "mcp-cache";

export const TTL = 60_000;

export const tool = (name, extra = {}) => ({ name, inputSchema: { type: "object" }, ...extra });

export const listOf = (tools, extra = {}) => ({ tools, ttlMs: TTL, ...extra });

/** An endpoint on a new cache. `answer` plays the server, and `sent` lists what reached it. */
export async function setUp(answer, { cache: options, ...settings } = {}) {
  const cache = await McpCache.open(options);
  const sent = [];
  const send = async (method, params, sendOptions) => {
    sent.push({ method, params, ...sendOptions });
    return answer(method, params, sendOptions);
  };
  const endpointWith = (more) =>
    cache.endpoint({ namespace: "server", partition: "alice", send, ...settings, ...more });
  return { cache, sent, endpoint: endpointWith(), endpointWith };
}

/** The same for a server with these tools, whose calls echo their arguments. */
export function withTools(tools, settings) {
  return setUp(
    (method, params) => (method === "tools/call" ? { echo: params.arguments } : listOf(tools)),
    settings,
  );
}

export const turn = () => new Promise((resolve) => setImmediate(resolve));

export const TOOLS_CHANGED = { method: "notifications/tools/list_changed" };

export function isDeeplyFrozen(value) {
  return (
    typeof value !== "object" ||
    value === null ||
    (Object.isFrozen(value) && Object.values(value).every(isDeeplyFrozen))
  );
}
