import type { Miniflare } from "miniflare";
import { startWorkerd } from "../../tests/support/workerd.js";

export type Contender = "ours" | "sdk" | "constant" | "floor";

/** Starts one isolate for each contender, with a socket of its own that skips Miniflare's router. */
export function startContenders(
  names: readonly Contender[],
  tools: unknown[],
  shared?: Parameters<typeof startWorkerd>[1],
): Promise<Miniflare> {
  const result = { tools, resultType: "complete", ttlMs: 3_600_000, cacheScope: "private" };
  const workers = names.map((name) => ({
    name,
    entry: new URL(`${name}.worker.ts`, import.meta.url),
    bindings: { RESULT: JSON.stringify(result) },
    unsafeDirectSockets: [{ host: "127.0.0.1", port: 0 }],
  }));
  return startWorkerd(workers, shared);
}
