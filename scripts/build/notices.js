import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { readJson, root } from "../lib/paths.js";
import { cargo, WASM_TARGET } from "../setup/rust.js";

/**
 * @typedef {object} Component
 * @property {string} name
 * @property {string} version
 * @property {string} license
 * @property {string} folder
 * @property {unknown} [author]
 */

/**
 * Writes the licence of everything that is compiled or bundled into `dist/`.
 * @param {string[]} inputs the files that esbuild bundled
 */
export function writeNotices(inputs) {
  /** @type {Map<string, string[]>} each licence text once, with all that it covers */
  const covered = new Map();
  for (const component of [...npmPackages(inputs), ...crates()]) {
    const text = licenceText(component);
    const heading = `${component.name} ${component.version} (${component.license})`;
    covered.set(text, [...(covered.get(text) ?? []), heading]);
  }
  const sections = [...covered].map(([text, headings]) => `${headings.join("\n")}\n\n${text}`);
  const notices = ["mcp-cache includes the following software.", ...sections];
  const rule = `\n\n${"=".repeat(80)}\n`;
  writeFileSync(join(root, "dist/THIRD-PARTY-NOTICES.txt"), `${notices.join(rule)}\n`);
}

/**
 * @param {string[]} inputs
 * @returns {Component[]}
 */
function npmPackages(inputs) {
  const folders = inputs.flatMap(
    (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
  );
  return [...new Set(folders)]
    .sort()
    .map((folder) => ({ ...readJson(`${folder}/package.json`), folder }));
}

/** @returns {Component[]} */
function crates() {
  const linked = ["--target", WASM_TARGET, "--edges", "normal,no-proc-macro", "--prefix", "none"];
  const tree = cargo(["tree", ...linked]).split("\n");
  /** @type {(Component & { source: string | null, manifest_path: string })[]} */
  const all = JSON.parse(
    cargo(["metadata", "--format-version", "1", "--filter-platform", WASM_TARGET]),
  ).packages;
  return all
    .filter(({ name, version, source }) => source && tree.includes(`${name} v${version}`))
    .map((crate) => ({ ...crate, folder: dirname(crate.manifest_path) }));
}

/**
 * Where there is a choice of licence, this takes MIT.
 * @param {Component} component
 */
function licenceText({ folder, license, author }) {
  const files = readdirSync(resolve(root, folder)).filter((file) => /^licen[cs]e/i.test(file));
  const file = files.find((name) => /mit/i.test(name)) ?? files[0];
  if (file) return readFileSync(resolve(root, folder, file), "utf8").trim();
  const holder = typeof author === "string" ? author : "its authors";
  return `Copyright (c) ${holder}. Published under the ${license} licence, with no licence file.`;
}
