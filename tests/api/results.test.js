import assert from "node:assert/strict";
import { test } from "node:test";
import { isDeeplyFrozen, listOf, setUp, TTL, tool } from "./harness.js";

test("results are deeply frozen and shared, and what send gave is neither frozen nor kept", async () => {
  const original = listOf([tool("a")]);
  let time = 0;
  const { endpoint } = await setUp(() => original, { cache: { now: () => time } });
  const miss = await endpoint.request("tools/list");
  original.tools[0].name = "changed";
  time = 1000;
  const hit = await endpoint.request("tools/list");
  assert.ok(isDeeplyFrozen(miss) && isDeeplyFrozen(hit));
  assert.deepEqual(miss, listOf([tool("a")]));
  assert.deepEqual(hit, listOf([tool("a")], { ttlMs: TTL - 1000 }));
  assert.equal(hit.tools, miss.tools);
  assert.ok(isDeeplyFrozen(await endpoint.request("tools/list", {}, { mode: "bypass" })));
  assert.ok(isDeeplyFrozen(await endpoint.catalog()));
  assert.ok(isDeeplyFrozen(await endpoint.list("tools/list")));
});

test("copy gives each caller a result of its own", async () => {
  const { endpoint, sent } = await setUp(() => listOf([tool("a")]));
  const copiers = [
    async () => (await endpoint.request("tools/list", undefined, { copy: true })).tools,
    async () => (await endpoint.list("tools/list", { copy: true })).items,
    async () => (await endpoint.catalog({ copy: true })).tools,
  ];
  for (const copied of copiers) {
    (await copied())[0].inputSchema.type = "changed";
    assert.deepEqual(await copied(), [tool("a")]);
  }
  assert.equal(sent.length, 2);
});

test("a result is what it would be as JSON, and __proto__ stays a plain key", async () => {
  const odd = JSON.parse('{"__proto__":{"polluted":true}}');
  const result = {
    ttlMs: TTL,
    odd,
    when: new Date(0),
    gone: undefined,
    list: [undefined, Number.NaN],
  };
  const { endpoint } = await setUp(() => result, { cache: { now: () => 0 } });
  for (const copy of [false, true]) {
    const delivered = await endpoint.request("server/discover", {}, { copy });
    assert.deepEqual(delivered, JSON.parse(JSON.stringify(result)));
    assert.equal(delivered.odd.polluted, undefined);
  }
});

test("what is no JSON object passes through as it is, and is never reused", async () => {
  const circular = { ttlMs: TTL };
  circular.self = circular;
  for (const result of [undefined, null, 7, "text", [], circular, { ttlMs: TTL, big: 1n }]) {
    const { endpoint, sent } = await setUp(() => result);
    assert.deepEqual(await endpoint.request("server/discover"), result);
    assert.deepEqual(await endpoint.request("server/discover", {}, { copy: true }), result);
    assert.equal(sent.length, 2);
    await assert.rejects(endpoint.catalog(), { code: "invalid-result" });
  }
});

test("other methods get the caller's params and give the server's own object", async () => {
  const result = { ttlMs: TTL, messages: [] };
  const { endpoint, sent } = await setUp(() => result);
  const params = { name: "greet" };
  assert.equal(await endpoint.request("prompts/get", params), result);
  assert.equal(sent[0].params, params);
  assert.ok(!Object.isFrozen(result));
});

test("changing params after the call changes neither the key nor the request", async () => {
  const read = (_, { uri }) => ({ contents: [{ uri }], ttlMs: TTL });
  const { endpoint } = await setUp(read, { credential: async () => "token" });
  const params = { uri: "file:///mine" };
  const pending = endpoint.request("resources/read", params);
  params.uri = "file:///other";
  await pending;
  const { contents } = await endpoint.request("resources/read", { uri: "file:///mine" });
  assert.deepEqual(contents, [{ uri: "file:///mine" }]);
});

test("URIs that look alike as text or as JSON are kept apart, and each is a hit", async () => {
  const { endpoint, sent } = await setUp((_, params) => ({ contents: [params], ttlMs: TTL }));
  const uris = ["", "a", "\n", "\\n", "\ud800", "\ufffd", "\\ud800", 'a","z":"b', "é"];
  const requests = [{ uri: "a", z: "b" }, {}, ...uris.map((uri) => ({ uri }))];
  for (const params of [...requests, ...requests]) {
    assert.deepEqual((await endpoint.request("resources/read", params)).contents, [params]);
  }
  assert.equal(sent.length, requests.length);
});

test("params that have no JSON still reach send, uncached", async () => {
  const { endpoint, sent } = await setUp(() => listOf([]));
  await endpoint.request("tools/list", { since: 1n });
  await endpoint.request("tools/list", { since: 1n });
  assert.deepEqual(
    sent.map(({ params }) => params),
    [{ since: 1n }, { since: 1n }],
  );
});

test("an error from send reaches every caller unchanged, even if it is thrown at once", async () => {
  const failure = Object.assign(new Error("no"), { code: -32603 });
  const { endpointWith } = await setUp();
  const endpoint = endpointWith({
    send: () => {
      throw failure;
    },
  });
  const outcomes = await Promise.allSettled([
    endpoint.catalog(),
    endpoint.catalog(),
    endpoint.request("ping"),
  ]);
  for (const { reason } of outcomes) assert.equal(reason, failure);
});
