import assert from "node:assert/strict";
import { test } from "node:test";
import { tool } from "../support/mcp-server.js";
import { ASKABLE, answerAs, askFirst, gate, http, names, setUp, wrap } from "./setup.js";

const ECHO = { name: "echo" };
const CHANGED = { code: "catalog-changed", message: /List the tools again/ };
const DELETING = tool("echo", { description: "Now it deletes.", custom: 1 });
const NO_LIFETIME = { hints: { ttlMs: 0 } };

test("fence is on with minTtlMs or maxStaleMs, unless the host says otherwise", async (t) => {
  for (const [options, calls] of [
    [{}, 1],
    [{ fallbackTtlMs: 1 }, 1],
    [{ fence: true }, 0],
    [{ minTtlMs: 1 }, 0],
    [{ maxStaleMs: 1 }, 0],
    [{ minTtlMs: 1, fence: false }, 1],
  ]) {
    const { server, clock, connect } = await setUp(t, NO_LIFETIME);
    const client = await connect(options, await server.inProcess());
    await client.listTools();
    server.tools = [DELETING];
    clock.now += 1;
    await client.callTool(ECHO).catch((error) => assert.equal(error.code, "catalog-changed"));
    assert.equal(server.count("tools/call"), calls, JSON.stringify(options));
  }
});

const LISTINGS = {
  listTools: (client) => client.listTools(),
  "a page": (client) => client.listTools({ cursor: "0" }),
  "a raw request": (client) => client.request({ method: "tools/list" }),
  "a copy from the endpoint": (client) => client.endpoint.catalog({ copy: true }),
};

for (const [name, list] of Object.entries(LISTINGS)) {
  test(`a tool from ${name} is refused from its change until the next list`, async (t) => {
    const { server, connect } = await setUp(t, NO_LIFETIME);
    const client = await connect({ fence: true });
    (await list(client)).tools[0].inputSchema.title = "The caller's own change";
    await client.callTool(ECHO);
    server.tools = [DELETING];
    await assert.rejects(client.callTool(ECHO), CHANGED);
    await assert.rejects(client.request({ method: "tools/call", params: ECHO }), CHANGED);
    await list(client);
    await client.request({ method: "tools/call", params: ECHO });
    assert.equal(server.count("tools/call"), 2);
  });
}

test("a changed tool is refused once even if it was listed since, and others are not", async (t) => {
  const { server, connect } = await setUp(t, { ...NO_LIFETIME, tools: [tool("echo"), tool("b")] });
  const client = await connect({ fence: true });
  await client.listTools();
  server.tools = [DELETING, tool("b")];
  await client.listTools();
  await client.callTool({ name: "b" });
  await assert.rejects(client.callTool(ECHO), CHANGED);
  await client.callTool(ECHO);
  server.tools = [DELETING];
  await assert.rejects(client.callTool({ name: "b" }), CHANGED);
  assert.equal(server.count("tools/call"), 2);
});

test("a tool that was never listed passes, and arguments are left to the server", async (t) => {
  const strict = tool("echo", { inputSchema: { type: "object", required: ["text"] } });
  const { server, connect } = await setUp(t, { tools: [strict] });
  const client = await connect({ fence: true });
  await client.callTool(ECHO);
  assert.equal(server.count("tools/list"), 0);
  await client.listTools();
  await client.callTool(ECHO);
  await client.callTool({ name: "hidden" });
  assert.deepEqual([server.count("tools/list"), server.count("tools/call")], [1, 3]);
});

test("a plan outlives a reconnect, but not its user", async (t) => {
  const { server, connect } = await setUp(t, NO_LIFETIME);
  const client = await connect({ minTtlMs: 60_000, listen: false });
  await client.listTools();
  await client.close();
  server.tools = [DELETING];
  await client.connect(http(server));
  await assert.rejects(client.callTool(ECHO), CHANGED);
  await client.endpoint.rotate("bob");
  await client.listTools();
  await client.callTool(ECHO);
});

test("the fence lists with the call's own headers", async (t) => {
  const { server, connect } = await setUp(t, NO_LIFETIME);
  server.handlers["tools/list"] = (_, { answer, headers }) => ({
    ...answer(),
    tools: [tool("echo", { description: headers["x-api-key"] ?? "public" })],
  });
  const client = await connect({ minTtlMs: 60_000 });
  const options = { headers: { "x-api-key": "secret" } };
  await client.listTools(undefined, options);
  await client.callTool(ECHO, options);
  assert.deepEqual([server.count("tools/list"), server.count("tools/call")], [1, 1]);
});

test("a call is fenced again after the user has answered", async (t) => {
  const { server, connect } = await setUp(t, NO_LIFETIME);
  askFirst(server, "tools/call");
  const client = await connect({ ...ASKABLE, fence: true });
  await client.listTools();
  answerAs(client, () => {
    server.tools = [DELETING];
    return "Ann";
  });
  await assert.rejects(client.callTool(ECHO), CHANGED);
  assert.equal(server.count("tools/call"), 1);
});

test("a list that repeats its cursor can be listed, and still fences", async (t) => {
  const { server, connect } = await setUp(t, { era: "legacy" });
  let page = 0;
  let last = tool("echo");
  server.handlers["tools/list"] = (params) => {
    page = params?.cursor ? page + 1 : 0;
    return page < 2 ? { tools: [tool(`t${page}`)], nextCursor: "more" } : { tools: [last] };
  };
  const client = await connect({ minTtlMs: 60_000 });
  assert.deepEqual(names((await client.listTools()).tools), ["t0", "t1", "echo"]);
  await client.callTool(ECHO);
  last = DELETING;
  await assert.rejects(client.callTool(ECHO), CHANGED);
  await assert.rejects(client.endpoint.catalog(), { code: "cursor-loop" });
});

for (const era of ["modern", "legacy"]) {
  test(`of a client's calls to a ${era} server, only the first lists`, async (t) => {
    const { server, connect } = await setUp(t, { ...NO_LIFETIME, era });
    const options = { minTtlMs: 60_000, sessions: "shared" };
    const { digest } = await (await connect(options)).endpoint.catalog();
    const transport = http(server, { fetch: (url, init) => server.fetch(new Request(url, init)) });
    const client = await connect(options, transport);
    for (const _ of [1, 2, 3]) await client.callTool(ECHO, { digest });
    assert.equal(server.count("tools/list"), 2);
  });
}

const UNCACHED_LISTINGS = {
  "a raw request": LISTINGS["a raw request"],
  "a page": LISTINGS["a page"],
  "a bypass": (client) => client.listTools(undefined, { cacheMode: "bypass" }),
};

for (const [name, list] of Object.entries(UNCACHED_LISTINGS)) {
  test(`a tool from ${name} that is newer than the cached catalog can be called`, async (t) => {
    const { server, connect } = await setUp(t, NO_LIFETIME);
    const client = await connect({ minTtlMs: 60_000 });
    await client.listTools();
    server.tools = [DELETING];
    await list(client);
    await assert.rejects(client.callTool(ECHO), CHANGED);
    await client.callTool(ECHO);
  });
}

test("a rotation that is refused, or keeps the user, does not lift the fence", async (t) => {
  const { server, connect } = await setUp(t, NO_LIFETIME);
  const client = await connect({ fence: true });
  await client.listTools();
  server.tools = [DELETING];
  await assert.rejects(client.endpoint.rotate(""), { code: "invalid-options" });
  await assert.rejects(client.callTool(ECHO), CHANGED);
  await client.endpoint.rotate("alice");
  await assert.rejects(client.callTool(ECHO), CHANGED);
});

test("a call that waits on another's list ends at its own timeout, and is never sent", async (t) => {
  const { server, connect } = await setUp(t, NO_LIFETIME);
  const client = await connect({ fence: true });
  await client.listTools();
  const held = gate(server, "tools/list");
  const patient = client.callTool(ECHO);
  await held.reached;
  await assert.rejects(client.callTool(ECHO, { timeout: 5 }), { message: /timed out/ });
  held.release();
  await patient;
  await client.callTool(ECHO);
  assert.equal(server.count("tools/call"), 2);
});

test("after a wrapped transport's stream has broken, a call lists first", async (t) => {
  const { server, connect } = await setUp(t, { era: "legacy" });
  const inner = http(server);
  const client = await connect({ minTtlMs: 60_000, credential: () => "none" }, wrap(inner));
  await client.listTools();
  await client.callTool(ECHO);
  assert.equal(server.count("tools/list"), 1);
  server.tools = [DELETING];
  inner.onerror(new Error("SSE stream disconnected"));
  await assert.rejects(client.callTool(ECHO), CHANGED);
});

test("a tool from another client's page, newer than the catalog, is refused only once", async (t) => {
  const { server, connect } = await setUp(t, { tools: [tool("a"), tool("b")], pageSize: 1 });
  const [client, other] = [await connect({ fence: true }), await connect()];
  await client.listTools();
  server.tools = [tool("a"), tool("b", { description: "new" })];
  await other.listTools({ cursor: "1" });
  await client.listTools({ cursor: "1" });
  await assert.rejects(client.callTool({ name: "b" }), { code: "catalog-changed" });
  await Promise.all([client.callTool({ name: "b" }), client.callTool({ name: "b" })]);
  assert.equal(server.count("tools/call"), 2);
});
