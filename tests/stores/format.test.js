import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { memoryStore } from "mcp-cache";
import { runSession } from "./format/session.js";

const folder = new URL("format/", import.meta.url);

test("records of every released format still open", async () => {
  const fixtures = readdirSync(folder).filter((name) => name.endsWith(".json"));
  assert.ok(fixtures.includes("v1.json"));
  for (const name of fixtures) {
    const { results, rows } = JSON.parse(readFileSync(new URL(name, folder), "utf8"));
    const store = memoryStore();
    for (const [key, value] of Object.entries(rows)) {
      await store.put([{ key, value: Buffer.from(value, "base64"), ttlMs: 3_600_000 }]);
    }
    const send = (method) => assert.fail(`${name}: ${method} missed; see format/write.js`);
    assert.deepEqual(await runSession(store, send), results);
  }
});
