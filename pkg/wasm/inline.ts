import base64 from "./generated/base64.js";
import type { WasmSource } from "./load.js";

/** The core as text inside this module, so that it survives any bundler with no plugin. */
export function bundledWasm(): WasmSource {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}
