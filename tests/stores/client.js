import { McpCache } from "mcp-cache";

/** A server that counts its requests, and answers a read with its URI and the current version. */
export function createServer() {
  const server = {
    version: 1,
    requests: 0,
    async send(_method, { uri }) {
      server.requests++;
      return { contents: [{ uri, text: `${uri} v${server.version}` }], ttlMs: 600_000 };
    },
  };
  return server;
}

/** A cache with one endpoint, as a process or a tab would have. The test's end closes it. */
export async function openClient(t, server, { partition = "alice", ...options }) {
  // A busy test machine must not pass for a store that hangs.
  const cache = await McpCache.open({ storeTimeoutMs: 20_000, ...options });
  t.after(() => cache.close());
  const endpoint = cache.endpoint({ namespace: "test", partition, send: server.send });
  const request = async (uri) =>
    (await endpoint.request("resources/read", { uri })).contents[0].text;
  return {
    cache,
    endpoint,
    request,
    /** Reads, and waits for what that writes to the store. */
    async read(uri) {
      const text = await request(uri);
      await cache.flush();
      return text;
    },
    notify: (uri) =>
      endpoint.notify({ method: "notifications/resources/updated", params: { uri } }),
  };
}
