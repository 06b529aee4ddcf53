const TOOL = { name: "echo", inputSchema: { type: "object", required: ["text"] } };

/** What every install path must manage: open, miss, hit, and a fenced call. */
export async function job(McpCache, options) {
  const sent = [];
  // A new browser profile on a busy machine can take seconds to open its first database.
  const cache = await McpCache.open({ storeTimeoutMs: 60_000, ...options });
  const server = cache.endpoint({
    namespace: "packaging",
    partition: cache.derivePartition({ subject: "ada" }),
    async send(method, params) {
      sent.push(method);
      return method === "tools/list" ? { tools: [TOOL], ttlMs: 60_000 } : params.arguments;
    },
  });
  await server.catalog();
  const { tools, digest } = await server.catalog();
  const { hits, misses, store } = cache.stats();
  const reply = await server.callTool({ name: "echo", arguments: { text: "hi" } }, { digest });
  await cache.close();
  return { sent, hits, misses, store, tools: tools.map((tool) => tool.name), reply };
}
