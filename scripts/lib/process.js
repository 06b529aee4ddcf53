import { spawn, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { readJson, root } from "./paths.js";

/** A failure whose message says all that the user needs, so it is shown with no stack. */
export class Failure extends Error {}

/**
 * Runs a script's body, and turns a `Failure` into a message and an exit status.
 * @param {() => Promise<void>} body
 */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(`\nerror: ${error.message}`);
    process.exitCode = 1;
  }
}

/**
 * Progress goes to stderr, so that `npm pack --json` and benchmark output stay parseable.
 * @param {string} text
 */
export function announce(text) {
  console.error(`> ${text}`);
}

/**
 * @typedef {object} RunOptions
 * @property {Record<string, string>} [env] added to this process's environment
 * @property {boolean} [chatter] the output is only progress, so it goes to stderr
 */

/**
 * Runs a program at the root and resolves to its exit status. A signal that asks this process to
 * stop is passed on, so that nothing is left running.
 * @param {string} command
 * @param {string[]} args
 * @param {RunOptions} [options]
 * @returns {Promise<number>}
 */
export function exitStatus(command, args, { env, chatter } = {}) {
  const child = spawn(command, args, {
    cwd: root,
    env: { ...process.env, ...env },
    stdio: ["inherit", chatter ? process.stderr : "inherit", "inherit"],
  });
  let stopped = false;
  /** @param {NodeJS.Signals} signal */
  const stop = (signal) => {
    stopped = true;
    child.kill(signal);
  };
  process.on("SIGINT", stop).on("SIGTERM", stop);
  return new Promise((resolve) => {
    child.on("error", (error) => console.error(error.message));
    child.on("close", (status) => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      if (stopped) process.exit(status ?? 1);
      resolve(status ?? 1);
    });
  });
}

/**
 * Like `exitStatus`, but anything other than success is a `Failure`.
 * @param {string} command
 * @param {string[]} args
 * @param {RunOptions} [options]
 */
export async function run(command, args, options) {
  if ((await exitStatus(command, args, options)) !== 0) {
    throw new Failure(`\`${[command, ...args].join(" ")}\` failed`);
  }
}

/**
 * Runs a command of an installed npm package.
 * @param {string} name the package
 * @param {string} command
 * @param {string[]} args
 * @param {RunOptions} [options]
 */
export function runPackage(name, command, args, options) {
  const { bin } = readJson(`node_modules/${name}/package.json`);
  const script = join("node_modules", name, typeof bin === "string" ? bin : bin[command]);
  return run(process.execPath, [script, ...args], options);
}

/**
 * Runs a TypeScript program with this script's own arguments, and takes on its exit status.
 * @param {string} file
 */
export async function handOver(file) {
  const args = ["--import", "tsx", file, ...process.argv.slice(2)];
  process.exitCode = await exitStatus(process.execPath, args);
}

/**
 * What a program prints, or `undefined` if it is missing or fails.
 * @param {string} command
 * @param {string[]} args
 */
export function output(command, args) {
  const { status, stdout } = spawnSync(command, args, {
    cwd: root,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  return status === 0 ? stdout.trim() : undefined;
}

/**
 * The full path of a program on PATH.
 * @param {string} name
 */
export function which(name) {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, file))
    .find((path) => existsSync(path));
}

/**
 * Puts a folder first on PATH, for this process and all that it starts.
 * @param {string} folder
 */
export function prependPath(folder) {
  process.env.PATH = `${folder}${delimiter}${process.env.PATH}`;
}
