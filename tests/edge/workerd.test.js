import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, beforeEach, describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  CHANGED,
  chunksOf,
  event,
  openStream,
  post,
  reply,
  resultOf,
  statusOf,
  TOOLS,
} from "../http/setup.js";
import { deferred } from "../support/deferred.js";
import { TestServer, tool } from "../support/mcp-server.js";
import { until } from "../support/until.js";
import { startWorkerd } from "../support/workerd.js";

const server = new TestServer();
const urls = {};
let workerd;

before(async () => {
  await server.listen();
  const STORE = { className: "McpCacheObject", scriptName: "a", useSQLite: true };
  const shared = { recheckMs: 0, storeTimeoutMs: 30_000, takeoverMs: 60_000 };
  const workers = {
    a: { durableObjects: { STORE }, CACHE: shared },
    b: { durableObjects: { STORE }, CACHE: shared },
    plain: { CACHE: { takeoverMs: 60_000 } },
    signalled: { CACHE: { takeoverMs: 60_000 }, compatibilityFlags: ["enable_request_signal"] },
    impatient: { CACHE: { takeoverMs: 200 } },
    tight: { CACHE: {}, GATEWAY: { maxBufferedBytes: 100_000 } },
    small: { CACHE: { maxBytes: 1_000_000 }, GATEWAY: { sharePublic: true } },
  };
  workerd = await startWorkerd(
    Object.entries(workers).map(([name, { CACHE, GATEWAY = {}, ...options }]) => ({
      name,
      entry: new URL("gateway.worker.js", import.meta.url),
      bindings: { UPSTREAM: server.url, CACHE, GATEWAY },
      unsafeDirectSockets: [{ host: "127.0.0.1", port: 0 }],
      ...options,
    })),
  );
  for (const name of Object.keys(workers)) urls[name] = await workerd.unsafeGetDirectURL(name);
});

after(async () => {
  await workerd?.dispose();
  await server.close();
});

beforeEach(() => {
  Object.assign(server, {
    requests: [],
    tools: [tool("echo")],
    era: "modern",
    intercept: undefined,
  });
});

const host = async (worker, action, input = {}) =>
  (
    await fetch(new URL(action, urls[worker]), { method: "POST", body: JSON.stringify(input) })
  ).json();

function send(worker, user, method = "tools/list", params = {}, { path = "mcp", ...init } = {}) {
  const headers = { authorization: user };
  return fetch(new URL(path, urls[worker]), post(method, params, { headers, ...init }));
}

async function hits(...request) {
  const response = await send(...request);
  await response.text();
  return /; hit/.test(statusOf(response));
}

/** A socket may cut a stream anywhere. */
async function readUpTo(next, wanted) {
  for (let text = ""; !text.includes(wanted); )
    text += (await next()) ?? assert.fail(`The stream ended before ${wanted}`);
}

/** The names of a user's tools, from a new official client, which has nothing cached of its own. */
async function listWithClient(worker, authorization, then) {
  const client = new Client(
    { name: "test", version: "1" },
    { versionNegotiation: { mode: "auto" } },
  );
  const options = { requestInit: { headers: { authorization } } };
  await client.connect(new StreamableHTTPClientTransport(new URL("mcp", urls[worker]), options));
  try {
    await then?.(client);
    return (await client.listTools()).tools.map(({ name }) => name);
  } finally {
    await client.close();
  }
}

describe("two workers on one Durable Object namespace", () => {
  const listOnBoth = async (user) => {
    const first = await listWithClient("a", user);
    await host("a", "flush");
    return [...first, ...(await listWithClient("b", user))];
  };

  test("a cold isolate sends nothing upstream", async () => {
    assert.deepEqual(await listOnBoth("ann"), ["echo", "echo"]);
    assert.deepEqual(
      server.requests.map(({ method }) => method),
      ["server/discover", "tools/list"],
    );
  });

  test("a deploy reaches both", async () => {
    await listOnBoth("bob");
    server.tools = [tool("new")];
    await host("b", "invalidate", { namespace: server.url });
    assert.deepEqual(await listOnBoth("bob"), ["new", "new"]);
  });

  test("a logout reaches both, and nobody else", async () => {
    for (const user of ["cy", "di"]) await listOnBoth(user);
    server.tools = [tool("new")];
    await host("b", "clear", { partition: "cy" });
    assert.deepEqual(await listOnBoth("cy"), ["new", "new"]);
    assert.deepEqual(await listOnBoth("di"), ["echo", "echo"]);
  });

  test("a notification that one relays reaches both", async () => {
    await listOnBoth("ed");
    const notifications = { toolsListChanged: true };
    const next = chunksOf(await send("b", "ed", "subscriptions/listen", { notifications }));
    await readUpTo(next, "acknowledged");
    server.tools = [tool("new")];
    await server.changed("tools");
    await readUpTo(next, "list_changed");
    assert.deepEqual(await listOnBoth("ed"), ["new", "new"]);
    await next.cancel();
  });

  test("tool calls and a legacy session pass through", async () => {
    for (server.era of ["modern", "legacy"]) {
      const names = await listWithClient("a", server.era, async (client) => {
        assert.equal((await client.callTool({ name: "echo" })).content[0].text, "called echo");
      });
      assert.deepEqual(names, ["echo"]);
    }
    assert.ok(server.requests.at(-1).headers["mcp-session-id"]);
  });
});

describe("one tenant cannot flush the others", () => {
  test("with bad cursors, even from a public entry", async () => {
    server.intercept = (_, { id, params }) =>
      params.cursor
        ? Response.json({ jsonrpc: "2.0", id, error: { code: -32602, message: "bad cursor" } })
        : reply(id, { ...TOOLS, cacheScope: "public" });
    await hits("small", "ann");
    for (const cursor of ["x", "y", "z"]) await hits("small", "mallory", "tools/list", { cursor });
    assert.ok(await hits("small", "ann"));
    assert.ok(await hits("small", "bob"));
  });

  test("with huge reads", async () => {
    server.intercept = (_, { id, params }) =>
      reply(id, { ...TOOLS, text: "x".repeat(params.size) });
    const read = (user, uri, size) => hits("small", user, "resources/read", { uri, size });
    await read("ann", "a:note", 1000);
    for (const [index, size] of [...Array(10).fill(300_000), 2_000_000, 5_000_000].entries())
      await read("mallory", `a:${index}`, size);
    assert.ok(await read("ann", "a:note", 1000));
    assert.ok((await host("small", "stats")).bytes <= 1_000_000);
  });
});

describe("when the leading request's client disconnects", () => {
  /** Has the leader's request held by the server, and `count` others join it, before it leaves. */
  async function desert(worker, user, count, path) {
    const gate = deferred();
    server.intercept = () => (server.count("tools/list") === 1 ? gate.promise : undefined);
    const leader = new AbortController();
    const left = assert.rejects(
      send(worker, user, "tools/list", {}, { signal: leader.signal, path }),
    );
    await until(() => server.count("tools/list") === 1);
    const expected = (await host(worker, "arrivals")) + count;
    const others = Array.from({ length: count }, () => resultOf(send(worker, user)));
    await until(async () => (await host(worker, "arrivals")) === expected);
    leader.abort();
    await left;
    // A round trip, in which the worker sees the closed connection.
    await host(worker, "arrivals");
    return { others, release: gate.resolve };
  }

  for (const worker of ["plain", "signalled", "a"]) {
    test(`the others finish on its fetch (${worker})`, async () => {
      const { others, release } = await desert(worker, "fay", 5);
      release();
      for (const { tools } of await Promise.all(others)) assert.equal(tools[0].name, "echo");
      assert.ok(await hits(worker, "fay"));
      assert.equal(server.count("tools/list"), 1);
    });
  }

  test("with no ctx to keep it alive, another takes over and the key is not poisoned", async () => {
    const { others, release } = await desert("impatient", "gus", 3, "mcp-without-ctx");
    for (const { tools } of await Promise.all(others)) assert.equal(tools[0].name, "echo");
    assert.ok(await hits("impatient", "gus"));
    release();
  });
});

test("a reply that starts with a notification streams at once, and is then a hit", async () => {
  const stream = openStream();
  const progress = { ...CHANGED, method: "notifications/progress" };
  server.intercept = () => stream.response;
  stream.write(progress);
  const next = chunksOf(await send("a", "hal", "tools/list", {}, { id: 1 }));
  await readUpTo(next, event(progress));
  const answer = { jsonrpc: "2.0", id: 1, result: TOOLS };
  stream.write(answer);
  stream.end();
  await readUpTo(next, event(answer));
  assert.equal(await next(), undefined);
  assert.ok(await hits("a", "hal"));
});

test("large bodies arrive whole, as hits and when there is no room to buffer them", async () => {
  const text = "é".repeat(1_500_000);
  server.intercept = (_, { id, params }) => reply(id, { ...TOOLS, text: params.text ?? text });
  for (const [worker, method, params, status] of [
    ["plain", "resources/read", { uri: "a:large" }, /stored/],
    ["plain", "resources/read", { uri: "a:large" }, /hit/],
    ["tight", "resources/read", { uri: "a:large" }, /too-large/],
    ["tight", "tools/call", { name: "echo", text }, /bypass/],
  ]) {
    const response = await send(worker, "jo", method, params);
    assert.match(statusOf(response), status);
    assert.ok((await resultOf(response)).text === text);
  }
});

test("an upload that passes maxBodyBytes on its way to the server gets 413", async (t) => {
  const upstream = createServer((request, response) =>
    request.resume().on("end", () => response.writeHead(400).end()),
  );
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  const GATEWAY = { maxBufferedBytes: 100_000, maxBodyBytes: 500_000 };
  const own = await startWorkerd({
    entry: new URL("gateway.worker.js", import.meta.url),
    bindings: { UPSTREAM: `http://127.0.0.1:${upstream.address().port}/`, CACHE: {}, GATEWAY },
  });
  t.after(async () => {
    await own.dispose();
    upstream.closeAllConnections();
    upstream.close();
  });
  const body = ReadableStream.from(Array.from({ length: 26 }, () => new Uint8Array(20_000)));
  const init = post("tools/call", {}, { headers: { authorization: "kim" } });
  const response = await fetch(new URL("mcp", await own.ready), { ...init, body, duplex: "half" });
  assert.equal(response.status, 413);
});

test("a compressed reply arrives readable, whether cached, relayed or an error", async () => {
  for (const [method, status] of [
    ["tools/list", 200],
    ["tools/call", 200],
    ["tools/call", 500],
  ]) {
    const headers = { "content-type": "application/json", "content-encoding": "gzip" };
    server.intercept = (_, { id }) =>
      new Response(gzipSync(JSON.stringify({ jsonrpc: "2.0", id, result: TOOLS })), {
        status,
        headers,
      });
    assert.deepEqual((await resultOf(send("plain", "ida", method))).tools, []);
  }
});
