import { chmodSync, cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { filesIn, readJson, root } from "../lib/paths.js";
import { Failure, runPackage } from "../lib/process.js";
import { step } from "./step.js";
import { GENERATED, WASM_FILE } from "./wasm.js";

/** Builds `dist/` from `pkg/`. Types are emitted here, but checked only by `npm test`. */
export async function buildPackage() {
  const settings = ["package.json", "package-lock.json", "tsconfig.json", "tsconfig.build.json"];
  await step("dist", [...filesIn("pkg"), ...filesIn("scripts/build"), ...settings], async () => {
    await Promise.all([buildLibrary(), buildCommand(), buildDeclarations()]);
    cpSync(join(root, WASM_FILE), join(root, "dist/core.wasm"));
  });
}

/** One file for each entry, and shared chunks, so that all entries use one core. */
async function buildLibrary() {
  const { exports, imports } = readJson("package.json");
  /** @type {string[]} */
  const targets = [...Object.values(exports), ...Object.values(imports)].flatMap((target) =>
    typeof target === "string" ? [] : Object.values(target),
  );
  await bundle({
    entryPoints: targets
      .filter((file) => file.endsWith(".js"))
      .map(sourceOf)
      .filter(exists),
    outbase: "pkg",
    outdir: "dist",
    splitting: true,
    chunkNames: "chunks/[hash]",
    platform: "neutral",
    packages: "external",
    external: ["#wasm", "../core.wasm"],
  });
}

/** The command carries its own MCP client, as `npx` installs no optional peer. */
async function buildCommand() {
  const command = readJson("package.json").bin["mcp-cache"];
  if (!exists(sourceOf(command))) return;
  await bundle({
    entryPoints: [sourceOf(command)],
    outfile: command,
    platform: "node",
    mainFields: ["module", "main"],
    external: ["#wasm"],
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module";\nconst require = makeRequire(import.meta.url);',
    },
  });
  chmodSync(join(root, command), 0o755);
}

async function buildDeclarations() {
  await runPackage("typescript", "tsc", ["--project", "tsconfig.build.json"], { chatter: true });
  cpSync(join(root, GENERATED, "core.d.ts"), join(root, "dist/wasm/generated/core.d.ts"));
}

/** @param {import("esbuild").BuildOptions} options */
async function bundle(options) {
  // Not imported at the top: on a fresh clone, set-up has yet to install it.
  const { build } = await import("esbuild");
  const shared = { absWorkingDir: root, bundle: true, target: "es2022", tsconfigRaw: {} };
  return build({ ...shared, format: "esm", ...options }).catch(() => {
    throw new Failure("esbuild could not bundle pkg/");
  });
}

/** @param {string} built a JavaScript file in `dist/` */
function sourceOf(built) {
  return built.replace(/^(\.\/)?dist\//, "pkg/").replace(/\.js$/, ".ts");
}

/** @param {string} file */
function exists(file) {
  return existsSync(join(root, file));
}
