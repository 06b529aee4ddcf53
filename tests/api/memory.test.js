import assert from "node:assert/strict";
import { test } from "node:test";
import { setUp, TTL } from "./harness.js";

const read = (_, { uri }) => ({
  contents: [{ uri, text: "x".repeat(Number(uri.split("?")[1] ?? 2000)) }],
  ttlMs: TTL,
});

/** `isHit` reads one URI as one user, and tells whether that took no request. */
async function readers(options) {
  const { cache, sent, endpointWith } = await setUp(read, { cache: options });
  const isHit = async (partition, uri, namespace = "server") => {
    const before = sent.length;
    await endpointWith({ partition, namespace }).request("resources/read", { uri });
    return sent.length === before;
  };
  return { cache, isHit };
}

test("noisy partitions stay within maxBytes, and do not evict a quiet one", async () => {
  const maxBytes = 1 << 20;
  const { cache, isHit } = await readers({ maxBytes });
  await isHit("quiet", "kept");
  for (let index = 0; index < 2000; index++) {
    await isHit(`noisy ${index % 5}`, `${index}?${index % 50 ? 2000 : 300_000}`);
    assert.ok(cache.stats().bytes <= maxBytes);
  }
  assert.ok(await isHit("quiet", "kept"));
  assert.ok(await isHit("noisy 4", "1999?2000"));
});

test("within a partition, the least recently used entry goes first", async () => {
  const { isHit } = await readers({ maxBytes: 50_000 });
  await isHit("alice", "busy");
  for (let index = 0; index < 100; index++) {
    await isHit("alice", `${index}`);
    assert.ok(await isHit("alice", "busy"));
  }
  assert.ok(!(await isHit("alice", "0")));
});

test("an entry larger than maxBytes is delivered, and evicts nothing", async () => {
  const { isHit } = await readers({ maxBytes: 50_000 });
  await isHit("alice", "small");
  await isHit("alice", "huge?60000");
  assert.deepEqual(
    [await isHit("alice", "huge?60000"), await isHit("alice", "small")],
    [false, true],
  );
});

test("past maxPartitions, a namespace's least recently used partition leaves", async () => {
  const { isHit } = await readers({ maxPartitions: 2 });
  await isHit("idle", "a", "other server");
  for (const partition of ["alice", "bob", "alice", "carol"]) await isHit(partition, "a");
  assert.ok(await isHit("idle", "a", "other server"));
  assert.deepEqual(
    [await isHit("alice", "a"), await isHit("carol", "a"), await isHit("bob", "a")],
    [true, true, false],
  );
});
