import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root, toolCache } from "../lib/paths.js";
import { announce, exitStatus, Failure, output, prependPath, run, which } from "../lib/process.js";

export const WASM_TARGET = "wasm32-unknown-unknown";

/** The toolchain to take from conda-forge when the machine's own cannot build for wasm. */
const CONDA_RUST = "1.96.0";

/** Puts on PATH a Rust toolchain that can build for wasm. */
export async function setUpRust() {
  // Once installed, this one stays in use, as a change of compiler would rebuild everything.
  const prefix = join(toolCache, `rust-${CONDA_RUST}`);
  prependPath(join(prefix, "bin"));
  if (canBuildWasm()) return;

  if (which("rustup")) {
    announce(`Adding the ${WASM_TARGET} target with rustup`);
    await exitStatus("rustup", ["target", "add", WASM_TARGET], { chatter: true });
  }
  if (!canBuildWasm() && which("micromamba")) {
    announce(`Installing Rust ${CONDA_RUST} from conda-forge into ${prefix}`);
    const options = ["--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge"];
    const packages = [`rust=${CONDA_RUST}`, `rust-std-${WASM_TARGET}=${CONDA_RUST}`];
    await exitStatus("micromamba", ["create", ...options, ...packages], { chatter: true });
  }
  if (!canBuildWasm()) {
    throw new Failure(
      `Rust ${oldestRust()} or later is needed, with the ${WASM_TARGET} target. Install rustup ` +
        `(https://rustup.rs) and run \`rustup update && rustup target add ${WASM_TARGET}\`, or put ` +
        "micromamba on PATH and run this command again.",
    );
  }
}

/** Makes sure of rustfmt and clippy, which rustup's minimal profile leaves out. */
export async function setUpRustLinters() {
  if (output("cargo", ["fmt", "--version"]) && output("cargo", ["clippy", "--version"])) return;
  if (!which("rustup")) throw new Failure("Install rustfmt and clippy for your Rust toolchain.");
  await run("rustup", ["component", "add", "rustfmt", "clippy"], { chatter: true });
}

/** Puts on PATH the wasm-bindgen CLI, which works only with its own version of the crate. */
export async function setUpWasmBindgen() {
  const version = capture("Cargo.lock", /name = "wasm-bindgen"\s+version = "(.+)"/);
  const isOnPath = () => output("wasm-bindgen", ["--version"])?.split(" ")[1] === version;
  if (isOnPath()) return;

  const prefix = join(toolCache, `wasm-bindgen-${version}`);
  prependPath(join(prefix, "bin"));
  if (isOnPath()) return;

  announce(`Building wasm-bindgen ${version} into ${prefix} (once; it takes a few minutes)`);
  // A debug build compiles several times faster, and is quick enough for a module this small.
  const install = ["install", "wasm-bindgen-cli", "--version", version, "--locked", "--debug"];
  await exitStatus("cargo", [...install, "--root", prefix], { chatter: true });
  if (!isOnPath()) {
    throw new Failure(
      `wasm-bindgen ${version} is needed on PATH. Check that a C compiler is installed, and run ` +
        `\`cargo ${install.join(" ")}\`.`,
    );
  }
}

/**
 * What a cargo command prints.
 * @param {string[]} args
 */
export function cargo(args) {
  const text = output("cargo", args);
  if (text === undefined) throw new Failure(`\`cargo ${args.join(" ")}\` failed`);
  return text;
}

function canBuildWasm() {
  const version = output("rustc", ["--version"])?.split(" ")[1];
  if (!version || version.localeCompare(oldestRust(), "en", { numeric: true }) < 0) return false;
  return existsSync(output("rustc", ["--print", "target-libdir", "--target", WASM_TARGET]) ?? "");
}

function oldestRust() {
  return capture("Cargo.toml", /rust-version = "(.+)"/);
}

/**
 * @param {string} file
 * @param {RegExp} pattern with one group
 */
function capture(file, pattern) {
  const found = pattern.exec(readFileSync(join(root, file), "utf8"))?.[1];
  if (!found) throw new Failure(`${file} has nothing that matches ${pattern}`);
  return found;
}
