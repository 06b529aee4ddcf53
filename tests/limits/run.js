import assert from "node:assert/strict";
import { McpCache } from "mcp-cache";
import { TRIALS } from "./trials.js";

const WASM_CAP = 64 << 20;

// The package keeps its instance to itself, so it is caught on its way out of the constructor.
let wasm;
WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(...parameters) {
    super(...parameters);
    wasm = this.exports.memory;
  }
};

/** Live heap, buffers and wasm memory. */
function used() {
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers + wasm.buffer.byteLength;
}

let cache;
async function endpointFor(send, options) {
  cache = await McpCache.open(options);
  return { cache, endpoint: cache.endpoint({ namespace: "server", partition: "alice", send }) };
}

await TRIALS[process.argv[2]]({ endpointFor, used });
assert.ok(wasm.buffer.byteLength < WASM_CAP, `${wasm.buffer.byteLength} bytes of wasm memory`);

const healthy = cache.endpoint({
  namespace: "healthy",
  partition: "alice",
  send: () => ({ tools: [], ttlMs: 60_000 }),
});
assert.equal(await healthy.catalog(), await healthy.catalog());
process.stdout.write("done");
