import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { root } from "../../scripts/lib/paths.js";

/**
 * Bundles one ES module in memory, and resolves to its text.
 * @param {URL | string | { source: string }} entry a file, or code that resolves from the root
 * @param {import("esbuild").BuildOptions} [options]
 */
export async function bundle(entry, options = {}) {
  const { outputFiles } = await build({
    absWorkingDir: root,
    ...(typeof entry === "object" && "source" in entry
      ? { stdin: { contents: entry.source, resolveDir: options.absWorkingDir ?? root } }
      : { entryPoints: [entry instanceof URL ? fileURLToPath(entry) : entry] }),
    bundle: true,
    format: "esm",
    logLevel: "silent",
    // Ignore tsconfig.json, so that `mcp-cache` is the built package and never its source.
    tsconfigRaw: { compilerOptions: { jsx: "react-jsx" } },
    ...options,
    write: false,
  });
  return outputFiles.map((file) => file.text).join("");
}
