import { existsSync } from "node:fs";
import { join } from "node:path";
import { readJson, root } from "../lib/paths.js";
import { announce, Failure, run } from "../lib/process.js";

/**
 * Installs a project's npm dependencies, unless those installed already match its lock file.
 * @param {string} [project] a folder, relative to the root
 * @param {string[]} [flags] the default keeps our own `prepare` from starting a second build
 */
export async function setUpDependencies(project = ".", flags = ["--ignore-scripts"]) {
  const folder = join(root, project);
  if (matchesLockFile(folder)) return;
  const npm = process.env.npm_execpath;
  if (!npm) throw new Failure(`The npm dependencies are out of date. Run \`npm ci\` in ${folder}`);
  announce("Installing the npm dependencies");
  // npm hands its own settings down, so these undo a NODE_ENV=production or an `npm pack --dry-run`.
  const always = ["--include=dev", "--no-dry-run", "--no-audit", "--no-fund"];
  const args = [npm, "ci", "--prefix", folder, ...always, ...flags];
  await run(process.execPath, args, { chatter: true });
}

/** @param {string} project */
function matchesLockFile(project) {
  /** @type {Record<string, { version: string, optional?: boolean }>} */
  const locked = readJson(join(project, "package-lock.json")).packages;
  return Object.entries(locked).every(([folder, { version, optional }]) => {
    if (folder === "") return true;
    const manifest = join(project, folder, "package.json");
    return existsSync(manifest) ? readJson(manifest).version === version : optional;
  });
}
