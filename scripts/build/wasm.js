import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { root } from "../lib/paths.js";
import { output, run, runPackage } from "../lib/process.js";
import { cargo, WASM_TARGET } from "../setup/rust.js";
import { dropUnusedCode, refuseExternrefResults } from "./module.js";
import { step } from "./step.js";

export const GENERATED = "pkg/wasm/generated";
export const WASM_FILE = `${GENERATED}/core_bg.wasm`;

/**
 * The features that the module declares: the compiler's own, less two. Without `reference-types`,
 * wasm-bindgen passes JavaScript values as indexes, and no export returns an `externref`. Without
 * `multivalue`, no export returns several values, for which V8 would compile wrappers at the start.
 */
const FEATURES = [
  "bulk-memory",
  "bulk-memory-opt",
  "call-indirect-overlong",
  "mutable-globals",
  "nontrapping-fptoint",
  "sign-ext",
  "simd128",
];

/**
 * A threshold of 25, as `opt-level = "z"` alone leaves even accessors as calls. It and LLVM's costs
 * are given tenfold, which outweighs LLVM's fixed bonus for a function with one caller. Those would
 * merge into a few huge functions, and V8 compiles a function whole when it is first called.
 */
const INLINING = ["--inline-threshold=250", "--inline-instr-cost=50", "--inline-call-penalty=250"];

/** Compiles the core, and leaves it in `GENERATED` with its glue and its types. */
export async function buildWasm() {
  const compiled = await compile();
  const scripts = ["scripts/build/wasm.js", "scripts/build/module.js"];
  await step(GENERATED, [compiled, ...scripts, "package-lock.json"], async () => {
    await run("wasm-bindgen", [
      compiled,
      ...["--target", "web", "--out-dir", GENERATED, "--out-name", "core"],
      // Bundlers would follow the default path and emit a second copy of the module.
      "--omit-default-module-path",
    ]);
    const wasm = await optimise();
    await refuseExternrefResults(wasm);
    writeText("base64", wasm.toString("base64"));
    writeText("base64-gzip", (await gzip(wasm)).toString("base64"));
    writeText("file-name", hashedName());
  });
}

/** The name of the copy that Node reads, so that a stray bundle never finds another version's. */
export function hashedName() {
  const hash = createHash("sha256").update(readFileSync(join(root, WASM_FILE)));
  return `core-${hash.digest("hex").slice(0, 12)}.wasm`;
}

async function compile() {
  // Panic locations would otherwise carry this machine's folders into the published module.
  const cargoHome = process.env.CARGO_HOME ?? join(homedir(), ".cargo");
  const remap = [`${cargoHome}=cargo`, `${output("rustc", ["--print", "sysroot"])}=rust`];
  const flags = remap.map((paths) => `--remap-path-prefix=${paths}`);
  flags.push("-Ctarget-feature=-reference-types");
  const config = `target.${WASM_TARGET}.rustflags=${JSON.stringify(flags)}`;
  // Asking for the cdylib alone matters: cargo skips link-time optimisation beside an rlib.
  const artifact = ["--lib", "--crate-type", "cdylib", "--release", "--target", WASM_TARGET];
  // The standard library comes built with `reference-types`, which the linker would pass on.
  const link = ["--no-check-features", `--features=${FEATURES}`].map((arg) => `-Clink-arg=${arg}`);
  const own = [...link, ...INLINING.map((arg) => `-Cllvm-args=${arg}`)];
  await run("cargo", ["rustc", "--quiet", ...artifact, "--config", config, "--", ...own]);

  const metadata = cargo(["metadata", "--no-deps", "--format-version", "1"]);
  return resolve(JSON.parse(metadata).target_directory, WASM_TARGET, "release", "mcp_cache.wasm");
}

/** Shrinks `WASM_FILE` in place, and gives its bytes. */
async function optimise() {
  const path = join(root, WASM_FILE);
  writeFileSync(path, await dropUnusedCode(readFileSync(path)));
  const passes = [
    // Rebuilding the control flow first gives the rounds more to find.
    ...["--flatten", "--rereloop"],
    // A second round still finds a little.
    ...["-O3", "-O3"],
    // Inlining the smallest functions, and no others, costs 2 KB and takes a tenth off a hit.
    "--always-inline-max-function-size=18",
    "--flexible-inline-max-function-size=0",
    // Inlining every function with one caller makes the module compress worse, and no faster.
    "--one-caller-inline-max-function-size=40",
    // The lowest addresses are the far end of Rust's stack.
    "--low-memory-unused",
    "--zero-filled-memory",
    // Copies of one generic function end up side by side, where gzip finds their repeats.
    "--reorder-functions-by-name",
    "--strip-debug",
    "--strip-producers",
  ];
  await runPackage("binaryen", "wasm-opt", [WASM_FILE, ...passes, "--output", WASM_FILE]);
  return readFileSync(path);
}

/**
 * Zopfli writes ordinary gzip, about 6% smaller than zlib's best.
 * @param {Buffer} bytes
 */
async function gzip(bytes) {
  const { gzipAsync } = await import("@gfx/zopfli");
  return Buffer.from(await gzipAsync(bytes, { numiterations: 3 }));
}

/**
 * @param {string} name of a module to generate
 * @param {string} text its default export
 */
function writeText(name, text) {
  const path = join(root, GENERATED, name);
  writeFileSync(`${path}.js`, `export default ${JSON.stringify(text)};\n`);
  writeFileSync(`${path}.d.ts`, "declare const text: string;\nexport default text;\n");
}
