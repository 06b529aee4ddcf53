import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { McpCache } from "mcp-cache";
import { CachedClient } from "mcp-cache/sdk";
import { TestServer } from "../support/mcp-server.js";

export const INFO = { name: "test-client", version: "1.0.0" };

export function names(items) {
  return items.map((item) => item.name);
}

export function http(server, options) {
  return new StreamableHTTPClientTransport(new URL(server.url), options);
}

/** A server, a cache on a clock that the test moves, and clients of both. All close with the test. */
export async function setUp(t, serverFields, cacheOptions) {
  const server = await new TestServer(serverFields).listen();
  const clock = { now: Date.now() };
  const receipts = [];
  const warnings = [];
  const closers = [];
  t.after(async () => {
    for (const closer of [...closers.reverse(), server]) await closer.close();
  });

  async function openCache() {
    const onReceipt = (receipt) => receipts.push(receipt);
    const cache = await McpCache.open({ now: () => clock.now, onReceipt, ...cacheOptions });
    closers.push(cache);
    return cache;
  }
  const cache = await openCache();

  function create(options) {
    const logger = { warn: (text) => warnings.push(text) };
    const settings = { cache, namespace: "server", partition: "alice", logger, ...options };
    const client = new CachedClient(INFO, settings);
    closers.push(client);
    return client;
  }

  async function connect(options, transport = http(server)) {
    const client = create(options);
    await client.connect(transport);
    return client;
  }

  return { server, cache, clock, receipts, warnings, openCache, create, connect };
}
