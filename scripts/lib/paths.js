import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** Where set-up keeps the tools that it installs, so that a second clone finds them. */
export const toolCache = resolve(
  process.env.MCP_CACHE_TOOLS ||
    join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "mcp-cache"),
);

/** @param {string} file relative to the root */
export function readJson(file) {
  return JSON.parse(readFileSync(resolve(root, file), "utf8"));
}

/**
 * Every file below a folder, sorted, as paths from the root with forward slashes.
 * @param {string} folder relative to the root
 * @returns {string[]}
 */
export function filesIn(folder) {
  return readdirSync(resolve(root, folder), { withFileTypes: true })
    .filter((entry) => entry.name !== "node_modules")
    .flatMap((entry) => {
      const path = `${folder}/${entry.name}`;
      return entry.isDirectory() ? filesIn(path) : [path];
    })
    .sort();
}
