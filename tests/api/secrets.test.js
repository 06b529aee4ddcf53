import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { inspect } from "node:util";
import canonicalize from "canonicalize";
import { McpCacheError, memoryStore } from "mcp-cache";
import { setUp, TOOLS_CHANGED, TTL } from "./harness.js";

const SECRET = "hunter2";
const secret = (what) => `${what}-${SECRET}`;

/** Uses every feature with a secret in every input, and gives all that the cache let out. */
async function exercise(salt) {
  const [receipts, errors, rows] = [[], [], []];
  const inner = memoryStore();
  const recording = (method) => (given) => {
    rows.push(...given.map(({ key, value }) => key + Buffer.from(value).toString("latin1")));
    return inner[method](given);
  };
  const store = {
    get: (keys) => inner.get(keys),
    delete: (keys) => inner.delete(keys),
    deleteMatching: () => Promise.reject(new Error(secret("store"))),
    put: recording("put"),
    add: recording("add"),
  };

  const name = secret("tool");
  const inputSchema = {
    properties: { q: { enum: [secret("choice")] } },
    additionalProperties: false,
  };
  let tools = [
    { name, description: secret("text"), inputSchema },
    { name: "remote", inputSchema: { $ref: `https://example.com/${SECRET}` } },
  ];
  const answer = (method, params) => {
    const hints = { ttlMs: TTL, cacheScope: "public" };
    if (method === "prompts/list") return { prompts: [], nextCursor: secret("loop") };
    if (method === "resources/list") return { resources: secret("no array") };
    if (method !== "tools/list")
      return { contents: [{ uri: secret("other"), text: secret("body") }], ...hints };
    return params?.cursor
      ? { tools, ...hints }
      : { tools: [], nextCursor: secret("cursor"), ...hints };
  };
  const { cache, endpoint } = await setUp(answer, {
    cache: { store, salt, now: () => 1000, onReceipt: (receipt) => receipts.push(receipt) },
    namespace: secret("namespace"),
    partition: secret("partition"),
    credential: () => secret("token"),
    context: { locale: secret("context") },
    sharePublic: ["tools/list"],
    keepStaleMs: TTL,
  });
  const fails = (pending) =>
    pending.then(
      () => assert.fail("should have failed"),
      (error) => errors.push(error),
    );

  const { digest } = await endpoint.catalog();
  const uri = `file:///${SECRET}`;
  await endpoint.request("resources/read", { uri });
  await endpoint.request(secret("method"), { q: SECRET });
  await endpoint.callTool({ name }, { digest });
  await fails(endpoint.callTool({ name, arguments: { q: secret("value") } }, { digest }));
  await fails(endpoint.callTool({ name, arguments: { [secret("key")]: 1 } }, { digest }));
  await fails(endpoint.callTool({ name: secret("unknown") }, { digest }));
  await fails(endpoint.callTool({ name: "remote" }, { digest }));
  await fails(endpoint.callTool({ name }, { digest: secret("digest") }));
  await fails(endpoint.list("prompts/list"));
  await fails(endpoint.list("resources/list"));
  await cache.flush();
  tools = [];
  await endpoint.notify(TOOLS_CHANGED);
  await endpoint.notify({ method: "notifications/resources/updated", params: { uri } });
  await fails(endpoint.callTool({ name }, { digest }));
  await cache.invalidate({ namespace: secret("namespace"), uri });
  await cache.flush();
  await fails(endpoint.rotate(null));
  await fails(endpoint.catalog());
  return { receipts, errors, rows, stats: cache.stats() };
}

test("no receipt, counter, error or stored row holds a secret", async () => {
  const { receipts, errors, rows, stats } = await exercise(secret("salt"));
  assert.ok(errors.every((error) => error instanceof McpCacheError));
  assert.equal(new Set(errors.map((error) => error.code)).size, 8);
  assert.ok(receipts.some((receipt) => receipt.cursors.length > 0) && rows.length > 10);
  const output = inspect(
    { receipts, errors, rows, stats },
    { depth: null, maxArrayLength: null, maxStringLength: null },
  );
  for (const form of [SECRET, Buffer.from(SECRET).toString("hex")])
    assert.ok(!output.includes(form), output);
});

test("aliases depend on the salt, and each hash covers all but the times", async () => {
  const [one, again, other] = [await exercise("a"), await exercise("a"), await exercise("b")];
  assert.deepEqual(again.receipts, one.receipts);
  for (const field of ["namespace", "partition", "cursors"])
    assert.notDeepEqual(other.receipts[0][field], one.receipts[0][field]);
  for (const { startedAt: _started, finishedAt: _finished, hash, ...rest } of one.receipts) {
    assert.equal(
      hash,
      createHash("sha256")
        .update(canonicalize({ ...rest, hash: "" }))
        .digest("hex"),
    );
  }
});
