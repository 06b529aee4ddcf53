import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { cachedFetch } from "mcp-cache/fetch";
import { TestServer, tool } from "../support/mcp-server.js";
import { until } from "../support/until.js";
import {
  ADAPTERS,
  CHANGED,
  chunksOf,
  event,
  openCache,
  openStream,
  PROGRESS,
  post,
  reply,
  resultOf,
  setUp,
  statusOf,
  TOOLS,
  UPSTREAM,
} from "./setup.js";

const offering =
  (name) =>
  ({ id }) =>
    reply(id, { ...TOOLS, ttlMs: 0, tools: [tool(name)] });
const as = (authorization) => ({ headers: { authorization } });

for (const adapter of Object.keys(ADAPTERS)) {
  test(`${adapter}: minTtlMs covers lists, and is not passed off as the server's`, async () => {
    const { server, send, hits, clock } = await setUp(adapter, { minTtlMs: 1000 });
    server.answer = offering("a");
    await hits("tools/list");
    await hits("resources/read", { uri: "a:b" });
    assert.equal((await resultOf(send(post("tools/list")))).ttlMs, 0);
    assert.deepEqual(
      [await hits("tools/list"), await hits("resources/read", { uri: "a:b" })],
      [true, false],
    );
    clock.now += 1000;
    assert.ok(!(await hits("tools/list")));
  });
}

test("the gateway, which has no fence, refuses the options that need one", async () => {
  for (const [name, value] of Object.entries({
    maxStaleMs: 1,
    staleAcrossTokens: true,
    fence: true,
  }))
    await assert.rejects(setUp("gateway", { [name]: value }), { message: new RegExp(`^${name} `) });
});

describe("cachedFetch with maxStaleMs", () => {
  async function expired(options) {
    const site = await setUp("cachedFetch", { minTtlMs: 1000, maxStaleMs: 60_000, ...options });
    site.server.answer = offering("old");
    await site.hits("tools/list", {}, as("one"));
    site.server.answer = offering("new");
    site.clock.now += 1000;
    site.list = async (token = "one") => {
      const response = await site.send(post("tools/list", {}, as(token)));
      return [(await resultOf(response)).tools[0].name, statusOf(response)];
    };
    return site;
  }
  const STALE = ["old", "mcp-cache; hit; ttl=0; detail=stale"];

  test("answers at once with a label, while one refresh runs", async () => {
    const { server, cache, list } = await expired();
    const release = server.hold();
    assert.deepEqual([await list(), await list()], [STALE, STALE]);
    release();
    await cache.flush();
    assert.deepEqual([await list(), server.seen.length], [["new", "mcp-cache; hit; ttl=0"], 2]);
  });

  test("keeps the stale list when the refresh fails, and lets go of that response", async () => {
    const { server, cache, list } = await expired();
    const stream = openStream();
    server.answer = () => new Response(stream.response.body, { status: 503 });
    await list();
    await cache.flush();
    await until(() => stream.cancelled);
    assert.deepEqual([await list(), server.seen.length], [STALE, 2]);
  });

  test("crosses tokens only with staleAcrossTokens", async () => {
    assert.equal((await (await expired()).list("two"))[0], "new");
    assert.deepEqual(await (await expired({ staleAcrossTokens: true })).list("two"), STALE);
  });

  test("after a 401, goes to a new token but not to a client that has none", async () => {
    const { server, send, list } = await expired({ staleAcrossTokens: true });
    server.answer = () => new Response(null, { status: 401 });
    await send(post("ping", {}, as("one")));
    assert.equal((await send(post("tools/list"))).status, 401);
    assert.deepEqual(await list("two"), STALE);
  });

  test("close() and using abort the refresh", async () => {
    for (const close of ["close", Symbol.dispose]) {
      const { server, send, list } = await expired();
      server.hold();
      await list();
      await until(() => server.seen.length === 2);
      send.fetch[close]();
      await until(() => server.seen[1].signal.aborted);
    }
  });

  test("close() does not fail another client that has joined the refresh", async () => {
    const { server, send, cache, list } = await expired();
    const { answer } = server;
    const release = server.hold();
    await list();
    await until(() => server.seen.length === 2);
    const other = ADAPTERS.cachedFetch({ cache, fetch: server.fetch });
    const joined = other(post("tools/list", {}, as("one")));
    await new Promise(setImmediate);
    send.fetch.close();
    server.answer = answer;
    release();
    assert.equal((await resultOf(joined)).tools[0].name, "new");
    assert.equal(server.seen.length, 2);
  });

  test("tells a listening client of a change, between two of the server's events", async () => {
    const { server, send, cache, list } = await expired();
    const { answer } = server;
    const stream = openStream();
    server.answer = () => stream.response;
    const filter = { notifications: { toolsListChanged: true } };
    const next = chunksOf(await send(post("subscriptions/listen", filter, { id: 7 })));
    server.answer = answer;
    const [start, end] = [event(PROGRESS).slice(0, 30), event(PROGRESS).slice(30)];
    stream.write(start);
    assert.equal(await next(), start);
    assert.deepEqual(await list(), STALE);
    await cache.flush();
    stream.write(end);
    assert.equal(await next(), end);
    const params = { _meta: { "io.modelcontextprotocol/subscriptionId": 7 } };
    assert.equal(await next(), `data: ${JSON.stringify({ ...CHANGED, params })}\n\n`);
    await next.cancel();
    await until(() => stream.cancelled);
  });

  test("reaches the 1.x SDK's listChanged handler", async (t) => {
    const server = new TestServer({ era: "legacy" });
    t.after(() => server.close());
    const origin = (input, init) => server.fetch(new Request(input, init));
    let now = 1_000_000;
    const cache = await openCache({ now: () => now });
    const lifetimes = { minTtlMs: 1000, maxStaleMs: 60_000 };
    const fetch = cachedFetch({
      cache,
      url: UPSTREAM,
      partition: "ann",
      fetch: origin,
      ...lifetimes,
    });
    let told;
    const tools = { debounceMs: 0, onChanged: (_, listed) => (told = listed) };
    const client = new Client({ name: "test", version: "1" }, { listChanged: { tools } });
    await client.connect(new StreamableHTTPClientTransport(new URL(UPSTREAM), { fetch }));
    t.after(() => client.close());
    await client.listTools();
    server.tools = [tool("new")];
    now += 1000;
    assert.equal((await client.listTools()).tools[0].name, "echo");
    await until(() => told);
    assert.equal(told[0].name, "new");
  });
});
