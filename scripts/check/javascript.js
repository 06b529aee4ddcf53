import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { filesIn, root } from "../lib/paths.js";
import { exitStatus, Failure, runPackage } from "../lib/process.js";

export function lintJavaScript() {
  return runPackage("@biomejs/biome", "biome", ["check", "--error-on-warnings"]);
}

export async function checkTypes() {
  for (const project of ["tsconfig.json", "tsconfig.workerd.json"]) {
    await runPackage("typescript", "tsc", ["--project", project]);
  }
}

/**
 * Runs test files on node:test.
 * @param {string[]} args files, folders to search for `*.test.js`, and `--flag=value`s for Node
 */
export async function testJavaScript(args) {
  const flags = args.filter((arg) => arg.startsWith("-"));
  const paths = args.filter((arg) => !arg.startsWith("-"));
  const files = (paths.length > 0 ? paths : ["tests"]).flatMap(testFilesAt);
  const defaults = ["--test", "--test-reporter=spec"];
  if ((await exitStatus(process.execPath, [...defaults, ...flags, ...files])) !== 0) {
    throw new Failure("JavaScript tests failed");
  }
}

/** @param {string} path */
function testFilesAt(path) {
  const absolute = resolve(root, path);
  if (!existsSync(absolute)) throw new Failure(`There is no ${path}`);
  if (!statSync(absolute).isDirectory()) return [path];
  const files = filesIn(path).filter((file) => file.endsWith(".test.js"));
  if (files.length === 0) throw new Failure(`${path} holds no *.test.js file`);
  return files;
}
