import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { indexedDbStore, memoryStore } from "mcp-cache";
import { storeContract } from "mcp-cache/testing";
import { held, row } from "./rows.js";

const RECORD = { length: 10_000 };
/** Room for three records and a few tokens. */
const maxBytes = 35_000;

describe("the contract", () => {
  const store = memoryStore();
  for (const { name, run } of storeContract(() => store)) test(name, run);
});

test("the cap evicts what was used longest ago, so a token in use outlives records", async () => {
  const store = memoryStore({ maxBytes });
  const records = ["s/o/r1", "s/o/r2", "s/o/r3", "s/o/r4", "s/o/r5"];
  await store.add([row("s/o/t1")]);
  for (const key of records) {
    await store.get(["s/o/t1"]);
    await store.put([row(key, RECORD)]);
  }
  assert.deepEqual(await held(store, ["s/o/t1", ...records]), ["s/o/t1", ...records.slice(2)]);
});

test("a row over the cap removes only what it replaces", async () => {
  const store = memoryStore({ maxBytes });
  await store.put([row("s/o/r1", RECORD), row("s/o/r2", RECORD)]);
  await store.put([row("s/o/r1", { length: maxBytes })]);
  assert.deepEqual(await held(store, ["s/o/r1", "s/o/r2"]), ["s/o/r2"]);
});

test("expired rows are swept before a live one has to go", async (t) => {
  t.mock.timers.enable({ apis: ["Date"] });
  const store = memoryStore({ maxBytes });
  const brief = { ...RECORD, ttlMs: 10 };
  await store.put([row("s/o/r1", RECORD), row("s/o/r2", brief), row("s/o/r3", brief)]);
  t.mock.timers.tick(10);
  await store.put([row("s/o/r4", RECORD), row("s/o/r5", RECORD)]);
  assert.equal((await held(store, ["s/o/r1", "s/o/r4", "s/o/r5"])).length, 3);
});

test("a Buffer is copied too", async () => {
  const store = memoryStore();
  const value = Buffer.from([1]);
  await store.put([{ ...row("s/o/r1"), value }]);
  value.fill(0);
  assert.deepEqual(await store.get(["s/o/r1"]), [Uint8Array.of(1)]);
});

test("without IndexedDB, indexedDbStore is a memory store that says so", async () => {
  const store = indexedDbStore();
  await store.put([row("s/o/r1")]);
  assert.deepEqual(await held(store, ["s/o/r1"]), ["s/o/r1"]);
  assert.deepEqual([store.fallback, store.channel], [true, undefined]);
});

test("bad options are refused by name", () => {
  const refusal = (message) => ({ code: "invalid-options", message });
  for (const bad of [0, -1, 1.5, Number.NaN, "1", null]) {
    assert.throws(() => memoryStore({ maxBytes: bad }), refusal(/memoryStore: maxBytes/));
  }
  assert.throws(() => memoryStore(1024), refusal(/options must be an object/));
  assert.throws(() => indexedDbStore({ maxBytes }), refusal(/indexedDbStore: name/));
  assert.throws(() => indexedDbStore("db", { maxBytes: 0 }), refusal(/indexedDbStore: maxBytes/));
});
