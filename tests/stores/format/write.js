// Writes the fixture for a record format: `node tests/stores/format/write.js 1`.
// Once a format is released its fixture is final, and a change of format adds another.

import { writeFileSync } from "node:fs";
import { memoryStore } from "mcp-cache";
import { runSession } from "./session.js";

const version = Number(process.argv[2]);
if (!Number.isInteger(version)) throw new Error("Give the format's version, such as 1.");

const tool = (name) => ({ name, description: "Größe 🔎", inputSchema: { type: "object" } });
const RESULTS = {
  "tools/list": ({ cursor } = {}) =>
    cursor ? { tools: [tool("fetch")] } : { tools: [tool("search")], nextCursor: "2" },
  "resources/read": ({ uri }) => ({ contents: [{ uri: `${uri}/today`, text: "Buy milk" }] }),
  "server/discover": () => ({ supportedVersions: ["2026-07-28"], cacheScope: "public" }),
};

const storage = memoryStore();
const written = new Set();
const recorded = (method) => (rows) => {
  for (const { key } of rows) written.add(key);
  return storage[method](rows);
};
const results = await runSession(
  { ...storage, put: recorded("put"), add: recorded("add") },
  async (method, params) => ({ ...RESULTS[method](params), ttlMs: 60_000 }),
);
const keys = [...written].sort();
const values = await storage.get(keys);
const rows = Object.fromEntries(
  keys.map((key, index) => [key, Buffer.from(values[index]).toString("base64")]),
);
const file = new URL(`v${version}.json`, import.meta.url);
writeFileSync(file, `${JSON.stringify({ results, rows }, null, 2)}\n`);
