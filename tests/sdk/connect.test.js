import assert from "node:assert/strict";
import { test } from "node:test";
import { SdkErrorCode } from "@modelcontextprotocol/client";
import { memoryStore } from "mcp-cache";
import { until } from "../support/until.js";
import { http, names, setUp } from "./setup.js";

const NOT_CONNECTED = { code: SdkErrorCode.NotConnected, message: /Call connect/ };
const LEGACY = { fallbackTtlMs: 60_000, sessions: "shared" };
const withToken = (server, token) => http(server, { authProvider: { token: () => token } });

test("connects within discovery's lifetime send no server/discover", async (t) => {
  const { server, clock, connect } = await setUp(t);
  const [first, joined] = await Promise.all([connect(), connect()]);
  const discovered = first.getDiscoverResult();
  await first.close();
  await first.connect(http(server));
  for (const client of [first, joined, await connect()]) {
    assert.deepEqual(client.getDiscoverResult(), discovered);
    assert.equal(client.getServerVersion().name, "test-server");
    assert.deepEqual(names((await client.listTools()).tools), ["echo"]);
  }
  assert.equal(server.count("server/discover"), 1);

  await connect({}, withToken(server, "other"));
  clock.now += 60_000;
  await connect();
  assert.equal(server.count("server/discover"), 3);
});

test("a legacy server is probed once in fallbackTtlMs, or again after a failure", async (t) => {
  const { server, connect } = await setUp(t, { era: "legacy" });
  await connect(LEGACY);
  await connect(LEGACY);
  assert.deepEqual([server.count("server/discover"), server.count("initialize")], [1, 2]);
  const pinned = { ...LEGACY, versionNegotiation: { mode: { pin: "2026-07-28" } } };
  await assert.rejects(connect(pinned), { code: SdkErrorCode.EraNegotiationFailed });

  server.era = "modern";
  server.intercept = (_, message) =>
    message?.method === "initialize" && new Response(null, { status: 400 });
  await assert.rejects(connect(LEGACY));
  assert.equal((await connect(LEGACY)).getProtocolEra(), "modern");
});

test("error -32022 ends the reuse of discovery", async (t) => {
  const { server, connect } = await setUp(t);
  const client = await connect();
  server.handlers["tools/list"] = () => {
    throw Object.assign(new Error("Unsupported"), { code: -32022 });
  };
  await assert.rejects(client.listTools(), { code: -32022 });
  await connect();
  assert.equal(server.count("server/discover"), 2);
});

test("a prior, a legacy mode and a resumed session skip discovery", async (t) => {
  const { server, create, connect } = await setUp(t, { era: "legacy" });
  await create().connect(http(server), { prior: { kind: "legacy" } });
  const client = await connect({
    ...LEGACY,
    sessions: "separate",
    versionNegotiation: { mode: "legacy" },
  });
  await client.listTools();
  const { transport } = client;
  await transport.close();
  await client.connect(http(server, { sessionId: transport.sessionId }));
  await client.listTools();
  const methods = server.requests.map(({ method }) => method);
  assert.deepEqual(methods, ["initialize", "initialize", "tools/list"]);
});

test("a failed connect rejects as in the SDK, with whatever waited for it", async (t) => {
  const { server, create } = await setUp(t);
  server.intercept = () => new Response(null, { status: 503 });
  const client = create();
  const failure = { status: 503 };
  await Promise.all([
    assert.rejects(client.connect(http(server)), failure),
    assert.rejects(client.endpoint.catalog(), failure),
  ]);
  server.intercept = undefined;
  await client.connect(http(server));
  assert.equal((await client.endpoint.catalog()).tools.length, 1);
});

test("a close while connect consults the cache leaves nothing open", async (t) => {
  const { server, create, connect } = await setUp(t);
  await connect();
  const client = create();
  const connecting = client.connect(http(server));
  await client.close();
  await assert.rejects(connecting, { code: SdkErrorCode.ConnectionClosed });
  assert.equal(client.transport, undefined);
});

for (const era of ["modern", "legacy"]) {
  /** An earlier page load has left its catalog in the store. */
  async function reloaded(t, options) {
    const world = await setUp(t, { era }, { store: memoryStore() });
    const cache = await world.openCache();
    const earlier = await world.connect({ ...options, cache }, withToken(world.server, "secret"));
    const { digest } = await earlier.endpoint.catalog();
    await cache.flush();
    world.server.requests = [];
    return { ...world, digest };
  }

  test(`a ${era} server's catalog is there before connect, with no request`, async (t) => {
    const { server, create, digest } = await reloaded(t, LEGACY);
    const client = create({ ...LEGACY, credential: () => "secret" });
    const { endpoint } = client;
    assert.equal(endpoint.state(), "empty");
    assert.deepEqual(names((await endpoint.peek()).tools), ["echo"]);
    assert.equal((await endpoint.catalog()).digest, digest);
    assert.equal(endpoint.state(), "fresh");
    await assert.rejects(endpoint.list("prompts/list"), NOT_CONNECTED);
    await assert.rejects(client.callTool({ name: "echo" }, { digest }), NOT_CONNECTED);
    assert.deepEqual(server.requests, []);

    const connecting = client.connect(withToken(server, "secret"));
    await client.callTool({ name: "echo" }, { digest });
    await connecting;
    // A change may have come before the client listened, so its first call lists.
    assert.deepEqual([server.count("server/discover"), server.count("tools/list")], [0, 1]);
  });

  test(`a ${era} server's catalog does not wait for a connect under way`, async (t) => {
    const { server, create, digest } = await reloaded(t, LEGACY);
    let answer;
    const answered = new Promise((resolve) => (answer = resolve));
    server.intercept = () => answered;
    const client = create(LEGACY);
    const connecting = client.connect(withToken(server, "secret"));
    assert.equal((await client.endpoint.catalog()).digest, digest);
    answer();
    await connecting;
  });

  test(`a ${era} server's catalog is not there for another token, or none`, async (t) => {
    const { create } = await reloaded(t, LEGACY);
    for (const credential of [() => "other", undefined]) {
      const { endpoint } = create({ ...LEGACY, credential });
      assert.equal(await endpoint.peek(), undefined);
      await assert.rejects(endpoint.catalog(), NOT_CONNECTED);
    }
  });

  test(`a miss waits for a connect to a ${era} server, and costs one list`, async (t) => {
    const { server, create, connect } = await setUp(t, { era }, { store: memoryStore() });
    const client = create(LEGACY);
    const [catalog] = await Promise.all([client.endpoint.catalog(), client.connect(http(server))]);
    assert.deepEqual(names(catalog.tools), ["echo"]);
    await (await connect(LEGACY)).listTools();
    assert.deepEqual([server.count("server/discover"), server.count("tools/list")], [1, 1]);
  });
}

test("an earlier session's catalog can be shown, but not planned against", async (t) => {
  const { server, create, connect } = await setUp(t, { era: "legacy" });
  const options = { fallbackTtlMs: 60_000 };
  await (await connect(options)).listTools();
  const client = create(options);
  assert.deepEqual(names((await client.endpoint.peek()).tools), ["echo"]);
  await assert.rejects(client.endpoint.catalog(), NOT_CONNECTED);
  await client.connect(http(server));
  await client.endpoint.catalog();
  assert.equal(server.count("tools/list"), 2);
});

test("a token that never comes ends a connect or a list at its timeout", async (t) => {
  const { server, create, connect } = await setUp(t);
  let token = "secret";
  const authProvider = { token: async () => token };
  const client = await connect({}, http(server, { authProvider }));
  token = new Promise(() => {});
  const timedOut = { code: SdkErrorCode.RequestTimeout };
  await assert.rejects(client.listTools(undefined, { timeout: 5 }), timedOut);
  await assert.rejects(create().connect(http(server, { authProvider }), { timeout: 5 }), timedOut);
});

test("a lookup that a legacy handshake overtakes costs one list", async (t) => {
  const store = memoryStore();
  const { server, create } = await setUp(t, { era: "legacy" }, { store, storeTimeoutMs: 20_000 });
  const client = create(LEGACY);
  const get = store.get.bind(store);
  const slowRead = async (...request) => connecting.then(() => get(...request));
  const connecting = client.connect(http(server), { prior: { kind: "legacy" } });
  t.mock.method(store, "get", slowRead, { times: 1 });
  await client.endpoint.catalog();
  assert.equal(server.count("tools/list"), 1);
});

test("a closed client's endpoint still serves, and the client can connect again", async (t) => {
  const { server, connect } = await setUp(t);
  const client = await connect();
  const { digest } = await client.endpoint.catalog();
  await client.close();
  assert.equal((await client.endpoint.catalog()).digest, digest);
  await client.connect(http(server));
  await client.callTool({ name: "echo" }, { digest });
  await server.changed("tools");
  await until(() => client.endpoint.state() === "invalidated");
});

for (const era of ["modern", "legacy"]) {
  test(`a client of a ${era} server can be closed after its cache`, async (t) => {
    const { cache, connect } = await setUp(t, { era });
    const client = await connect();
    await client.listTools();
    await cache.close();
    await client.close();
    assert.equal(client.transport, undefined);
  });
}

test("a connect that joins a peek's look at discovery still caches its answer", async (t) => {
  const store = memoryStore();
  const { server, create, connect } = await setUp(t, {}, { store, storeTimeoutMs: 60_000 });
  const client = create();
  const get = store.get.bind(store);
  let reads = 0;
  let connecting;
  store.get = (keys) => {
    // The first read is for the catalog, and the second for discovery.
    if (++reads === 2) connecting = client.connect(http(server));
    return get(keys);
  };
  await client.endpoint.peek();
  await connecting;
  await connect();
  assert.ok(connecting);
  assert.equal(server.count("server/discover"), 1);
});
