import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, SdkError, SdkErrorCode } from "@modelcontextprotocol/client";
import { CachedClient } from "mcp-cache/sdk";
import { tool } from "../support/mcp-server.js";
import { until } from "../support/until.js";
import { answerWith, gate, INFO, names, setUp } from "./setup.js";

const VERBS = {
  "tools/list": (client, options) => client.listTools(undefined, options),
  "prompts/list": (client, options) => client.listPrompts(undefined, options),
  "resources/list": (client, options) => client.listResources(undefined, options),
  "resources/templates/list": (client, options) => client.listResourceTemplates(undefined, options),
  "resources/read": (client, options) => client.readResource({ uri: "test://note" }, options),
  "server/discover": (client, options) => client.discover(options),
};

for (const [method, ask] of Object.entries(VERBS)) {
  test(`${method} follows its lifetime and cacheMode, and its caller owns the result`, async (t) => {
    const { server, clock, connect } = await setUp(t);
    const client = await connect();
    const first = await ask(client);
    const original = structuredClone(first);
    for (const result of [first, await ask(client)]) {
      assert.deepEqual(result, original);
      for (const value of Object.values(result)) if (Array.isArray(value)) value.push("mine");
    }
    assert.equal(server.count(method), 1);

    clock.now += 59_000;
    await ask(client, { cacheMode: "bypass" });
    assert.equal((await ask(client)).ttlMs, 1_000);
    await ask(client, { cacheMode: "refresh" });
    assert.equal((await ask(client)).ttlMs, 60_000);
    assert.equal(server.count(method), 3);

    // The SDK's own cache, on the real clock, would still serve this.
    clock.now += 60_000;
    await ask(client);
    assert.equal(server.count(method), 4);
  });
}

test("is a Client that gives what the official one gives", async (t) => {
  const { server, connect } = await setUp(t, { tools: ["a", "b", "c"].map((name) => tool(name)) });
  server.pageSize = 2;
  const client = await connect();
  const official = new Client(INFO, { versionNegotiation: { mode: "auto" } });
  await official.connect(await server.inProcess());
  assert.ok(client instanceof Client);
  for (const ask of Object.values(VERBS)) {
    const { resultType: _, ...expected } = await ask(official);
    const { resultType: __, ...actual } = await ask(client);
    assert.deepEqual(actual, expected);
  }
  assert.deepEqual(
    await client.listTools({ cursor: "2" }),
    await official.listTools({ cursor: "2" }),
  );
});

test("a cursor gives one page, and a raw request is never cached", async (t) => {
  const { server, connect } = await setUp(t, { tools: ["a", "b", "c"].map((name) => tool(name)) });
  server.pageSize = 1;
  const client = await connect();
  await client.listTools({ cursor: "1" });
  const page = await client.listTools({ cursor: "1" });
  assert.deepEqual(
    [names(page.tools), page.nextCursor, server.count("tools/list")],
    [["b"], "2", 1],
  );
  await client.request({ method: "tools/list", params: { cursor: "1" } });
  assert.equal(server.count("tools/list"), 2);
});

test("a list that the server does not offer is empty, with no request", async (t) => {
  const { server, connect } = await setUp(t, { capabilities: { tools: {} } });
  const client = await connect();
  assert.deepEqual(await client.listPrompts(), { prompts: [] });
  assert.deepEqual(await client.listResources(), { resources: [] });
  assert.deepEqual(await client.listResourceTemplates(), { resourceTemplates: [] });
  assert.deepEqual(
    server.requests.map(({ method }) => method),
    ["server/discover"],
  );
});

test("a server with no hints needs fallbackTtlMs, and the miss reason says so", async (t) => {
  const { server, cache, connect } = await setUp(t, { era: "legacy" });
  const client = await connect();
  const misses = () => cache.stats().missesByReason["no-ttl-set-fallback"];
  await client.listTools();
  const before = misses();
  await client.listTools();
  assert.deepEqual([server.count("tools/list"), misses()], [2, before + 1]);
});

for (const era of ["modern", "legacy"]) {
  test(`an odd item from a ${era} server costs only itself`, async (t) => {
    const { server, warnings, connect } = await setUp(t, { era });
    const client = await connect({ fallbackTtlMs: 1_000 });
    const tools = [tool("a"), null, { name: "no schema" }, tool(7), tool("b", { custom: 1 })];
    answerWith(server, "tools/list", { tools, nextCursor: null });
    const expected = [tool("a"), tool("b", { custom: 1 })];
    assert.deepEqual(await client.listTools(), { tools: expected });
    assert.deepEqual((await client.endpoint.catalog()).tools, expected);
    assert.deepEqual(
      warnings.map((text) => text.match(/item (\d)/)[1]),
      ["1", "2", "3"],
    );
  });

  test(`a malformed result from a ${era} server fails as in the SDK`, async (t) => {
    const { server, connect } = await setUp(t, { era });
    const client = await connect({ fallbackTtlMs: 1_000 });
    const invalid = { code: SdkErrorCode.InvalidResult };
    answerWith(server, "tools/list", { tools: "none" });
    await assert.rejects(client.listTools(), invalid);
    answerWith(server, "tools/list", { tools: [], nextCursor: 1 });
    await assert.rejects(client.listTools({ cursor: "1" }), invalid);
    answerWith(server, "resources/read", { contents: [{ uri: "test://note", text: 1 }] });
    await assert.rejects(client.readResource({ uri: "test://note" }), invalid);
  });
}

test("progress reaches the caller, and its token is not part of the key", async (t) => {
  const { server, connect } = await setUp(t);
  server.handlers["resources/read"] = async ({ _meta }, { answer, context }) => {
    const params = { progressToken: _meta.progressToken, progress: 1 };
    await context.mcpReq.notify({ method: "notifications/progress", params });
    return answer();
  };
  const client = await connect();
  const seen = [];
  await VERBS["resources/read"](client, { onprogress: ({ progress }) => seen.push(progress) });
  await VERBS["resources/read"](client, { onprogress: assert.fail });
  assert.deepEqual([seen, server.count("resources/read")], [[1], 1]);
});

test("an abort fails its own caller as in the SDK, and the last one reaches the server", async (t) => {
  const { server, connect } = await setUp(t);
  let cancelled;
  server.handlers["tools/list"] = (_, { context }) => {
    cancelled = context.mcpReq.signal;
    return new Promise(() => {});
  };
  const client = await connect({}, await server.inProcess());
  const controllers = [new AbortController(), new AbortController()];
  const calls = controllers.map(({ signal }) => client.listTools(undefined, { signal }));
  await until(() => cancelled);
  for (const [index, controller] of controllers.entries()) {
    assert.equal(cancelled.aborted, false);
    controller.abort("enough");
    await assert.rejects(calls[index], new SdkError(SdkErrorCode.RequestTimeout, "enough"));
  }
  await until(() => cancelled.aborted);
  assert.equal(server.count("tools/list"), 1);
});

test("a caller who waits on another's request keeps its own timeout", async (t) => {
  const { server, connect } = await setUp(t);
  const held = gate(server, "tools/list");
  const client = await connect();
  const patient = client.listTools();
  await held.reached;
  await assert.rejects(client.listTools(undefined, { timeout: 5 }), {
    code: SdkErrorCode.RequestTimeout,
  });
  held.release();
  assert.deepEqual(names((await patient).tools), ["echo"]);
});

test("closing a client does not fail another that had joined its request", async (t) => {
  const { server, connect } = await setUp(t);
  const held = gate(server, "tools/list");
  const [leaver, stayer] = [await connect(), await connect()];
  const left = assert.rejects(leaver.listTools(), { code: SdkErrorCode.ConnectionClosed });
  await held.reached;
  const joined = stayer.listTools();
  await leaver.close();
  held.release();
  await left;
  assert.deepEqual(names((await joined).tools), ["echo"]);
});

test("wrong options name their cause", async (t) => {
  const { create } = await setUp(t);
  const refused = (message) => ({ code: "invalid-options", message });
  assert.throws(() => new CachedClient(INFO), refused(/cache must be/));
  assert.throws(() => create({ partition: "" }), refused(/partition/));
  assert.throws(() => create({ sessions: true }), refused(/sessions/));
  assert.throws(() => create({ listen: "no" }), refused(/listen/));
  assert.throws(() => create({ defaultCacheTtlMs: 1 }), refused(/Use fallbackTtlMs/));
  await assert.rejects(create({ credential: () => ({}) }).endpoint.peek(), refused(/credential/));
});

test("params that cannot be keyed still give the whole list, uncached", async (t) => {
  const { server, connect } = await setUp(t, { tools: [tool("a"), tool("b")], pageSize: 1 });
  const client = await connect();
  for (const _ of [1, 2]) {
    const { tools } = await client.listTools({ _meta: { "com.example/id": 2 ** 60 } });
    assert.deepEqual(names(tools), ["a", "b"]);
  }
  assert.equal(server.count("tools/list"), 4);
});

test("a sender's timeout fails none who joined with more patience", async (t) => {
  const { server, connect } = await setUp(t);
  const held = gate(server, "tools/list");
  const client = await connect();
  const hasty = client.listTools(undefined, { timeout: 30 });
  const joined = Promise.all([client.listTools(), client.endpoint.catalog()]);
  await assert.rejects(hasty, { code: SdkErrorCode.RequestTimeout });
  held.release();
  for (const { tools } of await joined) assert.deepEqual(names(tools), ["echo"]);
});

test("a modern list with no resultType is complete", async (t) => {
  const { server, connect } = await setUp(t);
  const client = await connect();
  answerWith(server, "tools/list", { resultType: undefined, tools: [tool("a")], ttlMs: 1_000 });
  for (const _ of [1, 2]) assert.deepEqual(names((await client.listTools()).tools), ["a"]);
  assert.equal(server.count("tools/list"), 1);
});

for (const era of ["modern", "legacy"]) {
  test(`a ${era} server's null for an optional field costs no tool`, async (t) => {
    const { server, connect } = await setUp(t, { era });
    const client = await connect();
    const properties = { a: { default: null } };
    const tools = [
      tool("a", { inputSchema: { type: "object", required: null } }),
      tool("b", { description: null, inputSchema: { type: "object", properties } }),
    ];
    answerWith(server, "tools/list", { tools });
    const listed = (await client.listTools()).tools;
    assert.deepEqual(names(listed), ["a", "b"]);
    assert.deepEqual(listed[1].inputSchema.properties, properties);
  });
}

test("a near miss of an option's name is refused", async (t) => {
  const { create } = await setUp(t);
  for (const name of ["fallbackTTLMs", "fallbackTtl", "fallback_ttl_ms"]) {
    assert.throws(() => create({ [name]: 1 }), {
      code: "invalid-options",
      message: /Use fallbackTtlMs/,
    });
  }
});

for (const era of ["modern", "legacy"]) {
  test(`the endpoint passes on a ${era} server's result for a method that is not cached`, async (t) => {
    const { server, connect } = await setUp(t, { era });
    const { endpoint } = await connect();
    const messages = [{ role: "user", content: { type: "text", text: "Hello" } }];
    answerWith(server, "prompts/get", { messages });
    assert.deepEqual((await endpoint.request("prompts/get", { name: "greet" })).messages, messages);
  });
}

test("with enforceStrictCapabilities, a list that the server does not offer is refused", async (t) => {
  const { server, connect } = await setUp(t, { capabilities: { tools: {} } });
  const client = await connect({ enforceStrictCapabilities: true });
  await assert.rejects(client.listPrompts(), { code: SdkErrorCode.CapabilityNotSupported });
  assert.equal(server.count("prompts/list"), 0);
});

test("those who joined a caller that could not go on still share one request", async (t) => {
  const leaders = {
    "a first tool call, which lists nothing": (client) => client.callTool({ name: "echo" }),
    "a client that is not connected": (_, other) => other.endpoint.catalog().catch(() => {}),
  };
  for (const [name, lead] of Object.entries(leaders)) {
    const { server, connect, create } = await setUp(t);
    const client = await connect();
    const leading = lead(client, create());
    const lists = await Promise.all(Array.from({ length: 20 }, () => client.listTools()));
    await leading;
    assert.deepEqual([names(lists[19].tools), server.count("tools/list")], [["echo"], 1], name);
  }
});

test("a joiner that would wait no longer fails with the sender's timeout or close", async (t) => {
  for (const code of [SdkErrorCode.RequestTimeout, SdkErrorCode.ConnectionClosed]) {
    const { server, connect } = await setUp(t);
    const held = gate(server, "tools/list");
    const client = await connect();
    const options = code === SdkErrorCode.RequestTimeout ? { timeout: 300 } : {};
    const sender = assert.rejects(client.listTools(undefined, options), { code });
    await held.reached;
    const joiner = assert.rejects(client.listTools(undefined, options), { code });
    if (!options.timeout) await client.close();
    await Promise.all([sender, joiner]);
    held.release();
    assert.equal(server.count("tools/list"), 1);
  }
});
