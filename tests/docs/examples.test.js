import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "../../scripts/lib/paths.js";
import { PAGES, tokensOf } from "./pages.js";

const EXTENSIONS = { ts: "ts", typescript: "ts", tsx: "tsx" };

const blocks = PAGES.flatMap((page) =>
  tokensOf(page, "code")
    .filter(({ lang }) => lang in EXTENSIONS)
    .map(({ lang, text }, i) => ({
      file: `${page.replaceAll("/", "-")}-block-${i + 1}.${EXTENSIONS[lang]}`,
      text,
    })),
);
const isWorker = ({ text }) => /from "(mcp-cache\/cloudflare|cloudflare:\w+)"/.test(text);

/** Checks each block as a module of its own. They stay in `target/docs/`, where errors point. */
function typeCheck(name, tsconfig, modules) {
  assert.ok(modules.length > 0, "found no examples");
  const folder = join(root, "target/docs", name);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const { file, text } of modules) writeFileSync(join(folder, file), text);
  const project = { extends: join(root, tsconfig), include: ["."], exclude: [] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(project));

  const tsc = join(root, "node_modules/.bin/tsc");
  const { status, stdout } = spawnSync(tsc, ["--project", folder], { cwd: root, encoding: "utf8" });
  assert.equal(status, 0, stdout);
}

test("the examples for browsers and Node type-check", () => {
  typeCheck(
    "hosts",
    "tsconfig.json",
    blocks.filter((block) => !isWorker(block)),
  );
});

test("the examples for Cloudflare Workers type-check", () => {
  typeCheck("workers", "tsconfig.workerd.json", blocks.filter(isWorker));
});
