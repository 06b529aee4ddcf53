import { readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { root } from "../lib/paths.js";
import { output, run, runPackage } from "../lib/process.js";
import { cargo, WASM_TARGET } from "../setup/rust.js";
import { step } from "./step.js";

export const GENERATED = "pkg/wasm/generated";
export const WASM_FILE = `${GENERATED}/core_bg.wasm`;

/** Compiles the core, and leaves it in `GENERATED` with its glue and its types. */
export async function buildWasm() {
  const compiled = await compile();
  await step(GENERATED, [compiled, "scripts/build/wasm.js", "package-lock.json"], async () => {
    await run("wasm-bindgen", [
      compiled,
      ...["--target", "web", "--out-dir", GENERATED, "--out-name", "core"],
      // Bundlers would follow the default path and emit a second copy of the module.
      "--omit-default-module-path",
    ]);
    // Inlining every function with one caller makes the module compress worse, and no faster.
    const passes = [
      "-O3",
      "--one-caller-inline-max-function-size=40",
      "--strip-debug",
      "--strip-producers",
    ];
    await runPackage("binaryen", "wasm-opt", [WASM_FILE, ...passes, "--output", WASM_FILE]);

    const wasm = readFileSync(join(root, WASM_FILE));
    writeBase64("base64", wasm);
    writeBase64("base64-gzip", gzipSync(wasm, { level: 9 }));
  });
}

async function compile() {
  // Panic locations would otherwise carry this machine's folders into the published module.
  const cargoHome = process.env.CARGO_HOME ?? join(homedir(), ".cargo");
  const remap = [`${cargoHome}=cargo`, `${output("rustc", ["--print", "sysroot"])}=rust`];
  const flags = remap.map((paths) => `--remap-path-prefix=${paths}`);
  const config = `target.${WASM_TARGET}.rustflags=${JSON.stringify(flags)}`;
  // Asking for the cdylib alone matters: cargo skips link-time optimisation beside an rlib.
  const artifact = ["--lib", "--crate-type", "cdylib", "--release", "--target", WASM_TARGET];
  await run("cargo", ["rustc", "--quiet", ...artifact, "--config", config]);

  const metadata = cargo(["metadata", "--no-deps", "--format-version", "1"]);
  return resolve(JSON.parse(metadata).target_directory, WASM_TARGET, "release", "mcp_cache.wasm");
}

/**
 * @param {string} name of the module, whose default export is the base64 text
 * @param {Buffer} bytes
 */
function writeBase64(name, bytes) {
  const path = join(root, GENERATED, name);
  writeFileSync(`${path}.js`, `export default "${bytes.toString("base64")}";\n`);
  writeFileSync(`${path}.d.ts`, "declare const text: string;\nexport default text;\n");
}
