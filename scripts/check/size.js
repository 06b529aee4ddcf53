import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { root } from "../lib/paths.js";
import { Failure } from "../lib/process.js";

const KB = 1024;

/** Holds what a browser downloads to its budget. */
export async function checkSize() {
  // Not imported at the top: on a fresh clone, set-up has yet to install esbuild.
  const { bundle } = await import("../../tests/support/bundle.js");
  const source = 'export { McpCache, indexedDbStore } from "mcp-cache";';
  const downloads = [
    { name: "core.wasm", budget: 80, content: readFileSync(join(root, "dist/core.wasm")) },
    {
      name: "McpCache and indexedDbStore, minified, with the wasm inlined",
      budget: 140,
      content: await bundle({ source }, { minify: true }),
    },
  ];
  const over = [];
  for (const { name, budget, content } of downloads) {
    const size = gzipSync(content, { level: 9 }).length / KB;
    console.log(`${name}: ${size.toFixed(1)} of ${budget} KB gzipped (1 KB is ${KB} bytes)`);
    if (size > budget) over.push(name);
  }
  if (over.length > 0) throw new Failure(`Over the size budget: ${over.join("; ")}`);
}
