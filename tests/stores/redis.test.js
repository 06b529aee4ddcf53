import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { redisStore } from "mcp-cache/redis";
import { storeContract } from "mcp-cache/testing";
import { createClientPool, createCluster, createSentinel } from "redis";
import { startRedis } from "../support/redis.js";
import { until } from "../support/until.js";
import { held, row } from "./rows.js";

const [TOKEN, RECORD, OTHER] = ["s/o/t1", "s/o/r1", "s/p/t1"];

async function setUp(t, settings) {
  const redis = await startRedis(settings);
  t.after(redis.close);
  const client = await redis.connect();
  return { redis, client, store: redisStore(client) };
}

describe("the contract, between a RESP2 and a RESP3 client", () => {
  let redis;
  let connections = 0;
  before(async () => {
    redis = await startRedis();
  });
  after(() => redis.close());
  const connect = async () => redisStore(await redis.connect({ RESP: 2 + (connections++ % 2) }));
  for (const { name, run } of storeContract(connect)) test(name, run);
});

test("a token deleted after the last snapshot stays deleted after a crash", async (t) => {
  const { redis, client, store } = await setUp(t);
  const trusting = redisStore(client, { prefix: "trusting:", detectRestarts: false });
  for (const each of [store, trusting]) await each.put([row(TOKEN), row(RECORD)]);
  await client.sendCommand(["SAVE"]);
  for (const each of [store, trusting]) await each.delete([TOKEN]);
  await redis.restart();

  assert.deepEqual(await held(trusting, [TOKEN]), [TOKEN], "the snapshot brought it back");
  assert.deepEqual(await held(store, [TOKEN]), []);
  await store.put([row("s/o/t2")]);
  assert.deepEqual(await held(store, [TOKEN, RECORD, "s/o/t2"]), ["s/o/t2"]);
});

test("a replica is refused, and once promoted it has none of the old rows", async (t) => {
  const { redis, store } = await setUp(t, ["--repl-diskless-sync-delay", "0"]);
  const replica = await setUp(t, ["--replicaof", redis.host, `${redis.port}`]);
  await until(async () => (await replica.client.info()).includes("master_link_status:up"));
  await store.put([row(TOKEN)]);
  await until(() => replica.client.exists(`mcp-cache:row:${TOKEN}`));
  await assert.rejects(replica.store.get([TOKEN]), /needs the primary/);

  await replica.client.sendCommand(["REPLICAOF", "NO", "ONE"]);
  await store.delete([TOKEN]);
  assert.deepEqual(await held(replica.store, [TOKEN]), []);
});

for (const evicted of ["groups", "group:s/o"]) {
  test(`a row that a delete overlooked, with ${evicted} evicted, never comes back`, async (t) => {
    const { client, store } = await setUp(t);
    await store.put([row(TOKEN)]);
    await client.del(`mcp-cache:${evicted}`);
    await store.deleteMatching({ space: "s", prefix: "t" });
    await store.put([row(RECORD)]);
    assert.deepEqual(await held(store, [TOKEN, RECORD]), [RECORD]);
  });
}

test("while Redis is down a write fails and is not replayed, but a delete waits", async (t) => {
  const { redis, client } = await setUp(t);
  const store = redisStore(client, { detectRestarts: false });
  await store.put([row(TOKEN), row(OTHER)]);
  await client.sendCommand(["SAVE"]);
  await redis.kill();
  await until(() => !client.isReady);

  await assert.rejects(store.put([row(RECORD)]), { code: "store-failed" });
  await Promise.all([store.delete([TOKEN]), redis.restart()]);
  assert.deepEqual(await held(store, [TOKEN, RECORD, OTHER]), [OTHER]);
});

test("a full Redis refuses writes, and still reads and deletes", async (t) => {
  const { client, store } = await setUp(t);
  await store.put([row(TOKEN), row(RECORD), row(OTHER)]);
  await client.configSet("maxmemory", "1");
  await assert.rejects(store.put([row("new/o/r1")]), /OOM/);
  await store.delete([TOKEN]);
  await store.deleteMatching({ prefix: "r" });
  assert.deepEqual(await held(store, [TOKEN, RECORD, OTHER]), [OTHER]);
});

test("expiry and wide deletes leave no key behind, and touch no other prefix", async (t) => {
  const { client, store } = await setUp(t);
  const neighbour = redisStore(client, { prefix: "other:" });
  await neighbour.put([row(TOKEN)]);
  const isEmpty = async () => (await client.keys("mcp-cache:*")).length === 0;

  await store.put([row(TOKEN, { ttlMs: 10 }), row(OTHER, { ttlMs: 20 })]);
  await until(isEmpty);
  await store.put(Array.from({ length: 2000 }, (_, tenant) => row(`s/o${tenant}/t1`)));
  await store.deleteMatching({ space: "s", prefix: "t" });
  assert.ok(await isEmpty());
  assert.deepEqual(await held(neighbour, [TOKEN]), [TOKEN]);
});

test("what is not a single client, and bad options, are refused by name", async (t) => {
  const { client } = await setUp(t);
  const refusal = (message) => ({ code: "invalid-options", message });
  assert.throws(() => redisStore(undefined), refusal(/client/));
  const sentinel = createSentinel({ name: "primary", sentinelRootNodes: [] });
  for (const other of [createCluster({ rootNodes: [] }), sentinel, createClientPool()]) {
    assert.throws(() => redisStore(other), refusal(/createClient/));
  }
  assert.throws(() => redisStore(client, { prefix: 1 }), refusal(/prefix/));
  assert.throws(() => redisStore(client, { detectRestarts: "no" }), refusal(/detectRestarts/));
});
