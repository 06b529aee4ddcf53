import { existsSync } from "node:fs";
import { join } from "node:path";
import { readJson, root } from "../lib/paths.js";
import { announce, Failure, run } from "../lib/process.js";

/** Installs the npm dependencies, unless those installed already match the lock file. */
export async function setUpDependencies() {
  if (matchesLockFile()) return;
  const npm = process.env.npm_execpath;
  if (!npm) throw new Failure("The npm dependencies are missing or out of date. Run `npm ci`.");
  announce("Installing the npm dependencies");
  // No dependency needs its install script, and ours would start a second build.
  const flags = ["--ignore-scripts", "--include=dev", "--no-audit", "--no-fund", "--no-dry-run"];
  await run(process.execPath, [npm, "ci", ...flags], { chatter: true });
}

function matchesLockFile() {
  /** @type {Record<string, { version: string, optional?: boolean }>} */
  const locked = readJson("package-lock.json").packages;
  return Object.entries(locked).every(([folder, { version, optional }]) => {
    if (folder === "") return true;
    const manifest = join(root, folder, "package.json");
    return existsSync(manifest) ? readJson(manifest).version.includes(version) : optional;
  });
}
