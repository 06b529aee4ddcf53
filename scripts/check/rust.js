import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../lib/paths.js";
import { run } from "../lib/process.js";
import { chromiumFlags, programPath } from "../setup/programs.js";
import { WASM_TARGET } from "../setup/rust.js";

export async function lintRust() {
  await run("cargo", ["fmt", "--check"]);
  for (const target of [[], ["--target", WASM_TARGET]]) {
    await run("cargo", ["clippy", "--quiet", "--all-targets", ...target, "--", "-D", "warnings"]);
  }
}

export function testRustNatively() {
  return run("cargo", ["test", "--quiet"]);
}

/** Runs the wasm-bindgen tests, which need a real IndexedDB. */
export function testRustInChromium() {
  const capabilities = join(root, "target", "webdriver.json");
  const options = { binary: programPath("chromium"), args: chromiumFlags() };
  writeFileSync(capabilities, JSON.stringify({ "goog:chromeOptions": options }));
  return run("cargo", ["test", "--target", WASM_TARGET, "--test", "indexed_db"], {
    env: {
      CHROMEDRIVER: programPath("chromedriver"),
      WASM_BINDGEN_TEST_WEBDRIVER_JSON: capabilities,
      WASM_BINDGEN_TEST_TIMEOUT: "120",
    },
  });
}
