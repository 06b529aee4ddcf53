import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore } from "mcp-cache";
import { createServer, openClient } from "./client.js";

/** A store, a server, and the means to see what a new cache makes of a changed record. */
function setUp(t) {
  const [storage, server] = [memoryStore(), createServer()];
  let written;
  const store = {
    ...storage,
    put(rows) {
      [written] = rows;
      return storage.put(rows);
    },
  };
  return {
    /** The row that a read leaves. */
    async record(uri, partition) {
      await (await openClient(t, server, { store, partition })).read(uri);
      return written;
    },
    /** Whether `a:1` is served with no request once its row holds `value`. */
    async hitsWith(row, value) {
      await storage.put([{ ...row, value }]);
      const { requests } = server;
      const client = await openClient(t, server, { store });
      assert.equal(await client.read("a:1"), "a:1 v1");
      await client.cache.close();
      return server.requests === requests;
    },
  };
}

test("a record with a bit flipped, from its nonce to its tag, is a miss", async (t) => {
  const { record, hitsWith } = setUp(t);
  const row = await record("a:1");
  for (const at of [0, 11, 12, 16, 17, 100, -30, -17, -16, -1]) {
    const flipped = row.value.with(at, row.value.at(at) ^ 1);
    assert.equal(await hitsWith(row, flipped), false, `byte ${at}`);
  }
  assert.equal(await hitsWith(row, row.value), true);
});

test("a record that is cut or lengthened is a miss", async (t) => {
  const { record, hitsWith } = setUp(t);
  const row = await record("a:1");
  for (const length of [0, 1, 11, 12, 27, 28, 32, row.value.length - 16, row.value.length - 1]) {
    assert.equal(await hitsWith(row, row.value.subarray(0, length)), false, `${length} bytes`);
  }
  assert.equal(await hitsWith(row, Uint8Array.of(...row.value, 0)), false);
  assert.equal(await hitsWith(row, row.value), true);
});

test("another request's record, or another partition's, is a miss", async (t) => {
  const { record, hitsWith } = setUp(t);
  const row = await record("a:1");
  for (const other of [await record("a:2"), await record("a:1", "bob")]) {
    assert.equal(await hitsWith(row, other.value), false);
  }
  assert.equal(await hitsWith(row, row.value), true);
});

test("a well-sealed record of a later version is a miss, and is replaced", async (t) => {
  const { record, hitsWith } = setUp(t);
  const VERSION_AT = 4;
  const encrypt = crypto.subtle.encrypt.bind(crypto.subtle);
  const sealing = t.mock.method(crypto.subtle, "encrypt", (algorithm, key, plain) =>
    encrypt(algorithm, key, plain.with(VERSION_AT, plain[VERSION_AT] + 1)),
  );
  const future = await record("a:1");
  sealing.mock.restore();
  assert.equal(await hitsWith(future, future.value), false);
  const replacement = await record("a:1");
  assert.equal(await hitsWith(replacement, replacement.value), true);
});
