import { basename, extname } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

export interface Asset {
  readonly type: string;
  readonly body: Uint8Array;
}

const TYPES: Record<string, string> = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
};

/** Bundles the page in memory. Nothing is ever served from disk by a request's path. */
export async function buildAssets(): Promise<Map<string, Asset>> {
  const { outputFiles } = await build({
    absWorkingDir: fileURLToPath(new URL("../page", import.meta.url)),
    entryPoints: ["index.html", "icon.svg", "main.tsx", "style.css"],
    loader: { ".html": "copy", ".svg": "copy" },
    bundle: true,
    format: "esm",
    minify: true,
    // The package's "sideEffects": false does not hold for the page, which lives inside it.
    ignoreAnnotations: true,
    outdir: "out",
    write: false,
    // Without tsconfig.json, `mcp-cache` is the built package, as it is for any user.
    tsconfigRaw: { compilerOptions: { jsx: "react-jsx" } },
  });
  return new Map(
    outputFiles.map(({ path, contents }) => [
      `/${basename(path).replace("index.html", "")}`,
      { type: TYPES[extname(path)] ?? "application/octet-stream", body: contents },
    ]),
  );
}
