import { settle } from "../race.js";

/** Milliseconds from importing the package to a first hit, in a runtime that has never loaded it. */
export async function coldStart(specifier: string): Promise<number> {
  await settle();
  const start = performance.now();
  const { McpCache }: typeof import("mcp-cache") = await import(specifier);
  const cache = await McpCache.open();
  const send = () => ({
    tools: [{ name: "search", inputSchema: { type: "object" } }],
    ttlMs: 60_000,
  });
  const endpoint = cache.endpoint({ namespace: "bench", partition: "user", send });
  await endpoint.catalog();
  await endpoint.catalog();
  const elapsed = performance.now() - start;
  if (cache.stats().hits !== 1) throw new Error("The second call was no hit.");
  return elapsed;
}
