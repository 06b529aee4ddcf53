import { McpCache } from "mcp-cache";

/**
 * Makes one call for each kind of record, at a fixed time, and gives the results. The fixtures hold
 * what this wrote, so its names and calls must not change.
 */
export async function runSession(store, send) {
  const now = () => Date.UTC(2027, 0, 1);
  const cache = await McpCache.open({ store, now, storeTimeoutMs: 20_000 });
  const endpoint = cache.endpoint({
    namespace: "https://mcp.example.com/v1",
    partition: cache.derivePartition({ subject: "alice", tenant: "acme", grants: ["read"] }),
    credential: () => "token",
    context: { revision: "2026-07-28" },
    sharePublic: ["server/discover"],
    send,
  });
  const { tools, digest, digestOf } = await endpoint.catalog();
  const results = {
    catalog: { tools, digest, digestOfSearch: digestOf("search") },
    read: await endpoint.request("resources/read", { uri: "file:///notes" }),
    discovery: await endpoint.request("server/discover"),
  };
  await cache.flush();
  await cache.close();
  return results;
}
