import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { marked } from "marked";
import { replay } from "mcp-cache/replay";

test("the manual's scripts run as they say", async () => {
  const page = readFileSync(new URL("../../docs/replay.md", import.meta.url), "utf8");
  const scripts = marked.lexer(page).filter((token) => token.lang === "json");
  assert.ok(scripts.length > 0);
  for (const { text } of scripts) assert.deepEqual((await replay(text))[0].failures, []);
});
