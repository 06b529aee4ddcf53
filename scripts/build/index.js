import { setUpDependencies } from "../setup/dependencies.js";
import { setUpRust, setUpWasmBindgen } from "../setup/rust.js";
import { buildPackage } from "./package.js";
import { buildWasm } from "./wasm.js";

/** Sets up what the build needs, and brings `dist/` up to date. */
export async function build() {
  await setUpDependencies();
  await setUpRust();
  await setUpWasmBindgen();
  await buildWasm();
  await buildPackage();
}
