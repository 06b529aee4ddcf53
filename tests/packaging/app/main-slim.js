import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { McpCache, memoryStore } from "mcp-cache/slim";
import { job } from "./job.js";

const wasm = await readFile(createRequire(import.meta.url).resolve("mcp-cache/core.wasm"));
const failures = [];
for (const options of [{}, { wasm: wasm.subarray(0, 100) }]) {
  await McpCache.open(options).catch(({ code, message }) => failures.push({ code, message }));
}
const outcome = await job(McpCache, { store: memoryStore(), wasm });
console.log(JSON.stringify({ failures, outcome }));
