import { bundledWasm } from "#wasm";
import { loadWasm } from "../wasm/load.js";
import { type HintPolicy, type HintPolicyOptions, hintPolicy } from "./policy.js";

export type { ApplyOptions, Hint, Hinted, HintPolicy, HintPolicyOptions } from "./policy.js";

/** Loads the WebAssembly core, the first time, and makes the policy for a server's results. */
export async function createHintPolicy(options: HintPolicyOptions = {}): Promise<HintPolicy> {
  await loadWasm(bundledWasm);
  return hintPolicy(options);
}
