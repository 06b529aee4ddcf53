import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { filesIn, root } from "../lib/paths.js";
import { announce } from "../lib/process.js";

/**
 * Makes a folder afresh, unless it was last made from these very inputs.
 * @param {string} folder relative to the root
 * @param {string[]} inputs files
 * @param {() => Promise<void>} make
 */
export async function step(folder, inputs, make) {
  const hash = createHash("sha256");
  for (const file of inputs) hash.update(`${file}\0`).update(readFileSync(resolve(root, file)));
  const fingerprint = hash.digest("hex");

  const stamp = join(root, "target", "stamps", folder);
  const path = join(root, folder);
  const current = () => [fingerprint, ...filesIn(folder)].join("\n");
  if (existsSync(path) && existsSync(stamp) && readFileSync(stamp, "utf8") === current()) return;

  announce(`Building ${folder}`);
  rmSync(stamp, { force: true });
  rmSync(path, { recursive: true, force: true });
  mkdirSync(path, { recursive: true });
  await make();
  mkdirSync(dirname(stamp), { recursive: true });
  writeFileSync(stamp, current());
}
