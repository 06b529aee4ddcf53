import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import { memoryStore } from "mcp-cache";
import { redisStore } from "mcp-cache/redis";
import { startRedis } from "../support/redis.js";
import { until } from "../support/until.js";
import { createServer, openClient } from "./client.js";

const METHODS = ["get", "add", "put", "delete", "deleteMatching"];
const hang = () => new Promise(() => {});
const FAULTS = {
  throws() {
    throw new Error("broken");
  },
  rejects: () => Promise.reject(new Error("broken")),
  hangs: hang,
};

/** A store whose `methods` can be swapped for a fault, over `storage`, which stays sound. */
function breakable() {
  const storage = memoryStore();
  const store = { ...storage };
  return {
    storage,
    store,
    breakWith(fault, methods = METHODS) {
      for (const method of methods) store[method] = fault;
    },
    mend: () => Object.assign(store, storage),
  };
}

/** Waits until something that `client` reads is found in the store by another cache. */
async function assertRecovers(t, server, client, store) {
  await until(async () => {
    const uri = `probe:${server.requests}`;
    await client.read(uri);
    const { requests } = server;
    await (await openClient(t, server, { store })).read(uri);
    return server.requests === requests;
  });
}

// They mostly wait for the cache to try the store again, so they wait together.
describe("the caller gets the server's result, and the store is used again", {
  concurrency: true,
}, () => {
  for (const method of ["get", "add", "put"]) {
    for (const [name, fault] of Object.entries(FAULTS)) {
      test(`after ${method} ${name}`, async (t) => {
        const [server, { storage, store, breakWith, mend }] = [createServer(), breakable()];
        const client = await openClient(t, server, { store, storeTimeoutMs: 100 });
        breakWith(fault, [method]);
        assert.equal(await client.read("a:1"), "a:1 v1");
        assert.ok(client.cache.stats().storeFaults > 0);
        mend();
        await assertRecovers(t, server, client, storage);
      });
    }
  }

  test("after Redis is killed and restarted from an older snapshot", async (t) => {
    const [server, redis] = [createServer(), await startRedis()];
    t.after(redis.close);
    const connection = await redis.connect();
    const store = redisStore(connection);
    const client = await openClient(t, server, { store, recheckMs: 0 });
    await client.read("a:1");
    await connection.sendCommand(["SAVE"]);
    server.version = 2;
    await client.notify("a:1");

    await redis.kill();
    assert.equal(await client.read("a:2"), "a:2 v2");
    assert.ok(client.cache.stats().storeFaults > 0);
    await redis.restart();
    assert.equal(await (await openClient(t, server, { store })).read("a:1"), "a:1 v2");
    await assertRecovers(t, server, client, store);
  });
});

test("a store that answers nonsense costs only misses", async (t) => {
  for (const nonsense of [undefined, null, 7, "text", [], [null], Array(20).fill("text")]) {
    const [server, { store, breakWith }] = [createServer(), breakable()];
    breakWith(async () => nonsense);
    const client = await openClient(t, server, { store, recheckMs: 0 });
    assert.equal(await client.read("a:1"), "a:1 v1");
    server.version = 2;
    assert.equal(await client.read("a:1"), "a:1 v2", `with ${JSON.stringify(nonsense)}`);
  }
});

test("a caller waits storeTimeoutMs for a hung store, and the next one not at all", async (t) => {
  const [server, { store, breakWith }] = [createServer(), breakable()];
  const client = await openClient(t, server, { store, storeTimeoutMs: 500 });
  breakWith(hang);
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const first = client.request("a:1");
  await nextTurn();
  assert.equal(server.requests, 0);
  t.mock.timers.tick(500);
  assert.equal(await first, "a:1 v1");
  assert.equal(client.cache.stats().store, "skipped");
  assert.equal(await client.request("a:2"), "a:2 v1");
  t.mock.timers.reset();
});

test("an invalidation that the store refused holds here, and is written later", async (t) => {
  const [server, { storage, store, breakWith, mend }] = [createServer(), breakable()];
  const client = await openClient(t, server, { store });
  await client.read("a:1");
  await client.read("a:2");
  server.version = 2;
  breakWith(FAULTS.rejects, ["delete"]);
  await client.notify("a:1");
  await client.notify("a:2");
  assert.equal(await client.read("a:1"), "a:1 v2");

  mend();
  await assertRecovers(t, server, client, storage);
  assert.equal(await (await openClient(t, server, { store })).read("a:2"), "a:2 v2");
});

const ERASERS = {
  clear: ({ cache }) => cache.clear(),
  invalidate: ({ cache }) => cache.invalidate({ namespace: "test" }),
  rotate: ({ endpoint }) => endpoint.rotate("bob").finally(() => endpoint.rotate("alice")),
};
for (const [name, erase] of Object.entries(ERASERS)) {
  test(`${name} rejects if the store does not follow, and holds all the same`, async (t) => {
    const [server, { store, breakWith }] = [createServer(), breakable()];
    const client = await openClient(t, server, { store });
    await client.read("a:1");
    server.version = 2;
    breakWith(FAULTS.rejects, ["delete", "deleteMatching"]);
    await assert.rejects(erase(client), { code: "store-failed" });
    assert.equal(await client.read("a:1"), "a:1 v2");
  });
}

test("a write that lands after a logout removes itself", async (t) => {
  const [server, { storage, store, breakWith }] = [createServer(), breakable()];
  const [writer, other] = [
    await openClient(t, server, { store }),
    await openClient(t, server, { store: storage }),
  ];
  let keys;
  breakWith(
    async (rows) => {
      await other.endpoint.rotate(null);
      await storage.put(rows);
      keys = rows.map(({ key }) => key);
    },
    ["put"],
  );
  await writer.read("a:1");
  assert.deepEqual(await storage.get(keys), [undefined]);
});
