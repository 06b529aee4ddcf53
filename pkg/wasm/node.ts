import base64 from "./generated/base64.js";
import type { WasmSource } from "./load.js";

/** Inlined rather than read from disk, as a bundled server no longer sits beside the file. */
export function bundledWasm(): WasmSource {
  return Buffer.from(base64, "base64");
}
