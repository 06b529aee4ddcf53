import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { root } from "../lib/paths.js";
import { Failure } from "../lib/process.js";

const KB = 1024;

/** What a browser downloads: each gzipped size in KB, with its target and the most that CI allows. */
export async function downloads() {
  // Not imported at the top: on a fresh clone, set-up has yet to install esbuild.
  const { bundle } = await import("../../tests/support/bundle.js");
  const source = 'export { McpCache, indexedDbStore } from "mcp-cache";';
  /** @param {string | Buffer} content */
  const gzipped = (content) => gzipSync(content, { level: 9 }).length / KB;
  return [
    {
      name: "core.wasm",
      kilobytes: gzipped(readFileSync(join(root, "dist/core.wasm"))),
      target: 90,
      // The target is missed: see "Size" in docs/benchmarks.md.
      budget: 96.6,
    },
    {
      name: "McpCache and indexedDbStore, minified, with the wasm inlined",
      kilobytes: gzipped(await bundle({ source }, { minify: true })),
      target: 125,
      budget: 123.5,
    },
  ];
}

export async function checkSize() {
  const over = [];
  for (const { name, kilobytes, budget } of await downloads()) {
    console.log(`${name}: ${kilobytes.toFixed(1)} of ${budget} KB gzipped (1 KB is ${KB} bytes)`);
    if (kilobytes > budget) over.push(name);
  }
  if (over.length > 0) throw new Failure(`Over the size budget: ${over.join("; ")}`);
}
