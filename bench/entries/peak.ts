/** Prints by how many megabytes one miss raises this process's peak memory. */
import { McpCache } from "mcp-cache";
import { fill } from "../workloads.js";

const result = { tools: fill(1), ttlMs: 60_000 };
const endpoint = (await McpCache.open()).endpoint({
  namespace: "bench",
  partition: "user",
  send: () => result,
});
await endpoint.catalog();
result.tools = fill(Number(process.argv[2]));
globalThis.gc?.();
const before = process.memoryUsage.rss();
await endpoint.catalog({ mode: "refresh" });
process.stdout.write(String((process.resourceUsage().maxRSS * 1024 - before) / 1e6));
