import init from "./generated/core.js";

/** The compiled module, its bytes, or where to fetch it. */
export type WasmSource =
  | WebAssembly.Module
  | BufferSource
  | Response
  | URL
  | string
  | Promise<WebAssembly.Module | BufferSource | Response>;

let loading: Promise<unknown> | undefined;

/** Instantiates the core once. `source` is not called again after a success. */
export async function loadWasm(source: () => WasmSource): Promise<void> {
  loading ??= init({ module_or_path: source() });
  await loading;
}
