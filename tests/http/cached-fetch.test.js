import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { describe, test } from "node:test";
import { McpCache, memoryStore } from "mcp-cache";
import { cachedFetch } from "mcp-cache/fetch";
import { tool } from "../support/mcp-server.js";
import { until } from "../support/until.js";
import {
  CAPABILITIES,
  META,
  openStream,
  PROGRESS,
  post,
  refusal,
  reply,
  setUp,
  statusOf,
  streamOf,
  TOOLS,
  UPSTREAM,
} from "./setup.js";

const as = (authorization) => ({ headers: { authorization } });
const lastHeaders = (server) => Object.fromEntries(server.seen.at(-1).request.headers);

describe("cachedFetch", () => {
  test("other URLs and HTTP errors get the very response that fetch gave", async () => {
    const { send, server } = await setUp("cachedFetch");
    const cases = [
      ["http://upstream.test/token", reply(1, TOOLS)],
      [`${UPSTREAM}?other`, reply(1, TOOLS)],
      [UPSTREAM, new Response("no", { status: 401 })],
      [UPSTREAM, refusal(1, -32022, { status: 400 })],
      [UPSTREAM, new Response("<p>", { status: 200 })],
    ];
    for (const [url, response] of cases) {
      server.answer = () => response;
      assert.equal(await send.fetch(url, post("tools/list", {}, { id: 1 })), response);
      assert.notEqual(await response.text(), "");
    }
  });

  test("a network error reaches the client unchanged", async () => {
    const { send, server } = await setUp("cachedFetch");
    const error = new TypeError("fetch failed");
    server.answer = () => Promise.reject(error);
    for (const method of ["tools/list", "tools/call"])
      await assert.rejects(send(post(method)), (thrown) => thrown === error);
  });

  test("takes every form of fetch's arguments", async () => {
    const { send, server } = await setUp("cachedFetch");
    const forms = [
      (init) => [new Request(UPSTREAM, init)],
      (init) => [UPSTREAM, new Request(UPSTREAM, init)],
      (init) => [new URL(`${UPSTREAM}#part`), { ...init, method: "post" }],
      (init) => [UPSTREAM, { ...init, headers: new Headers(init.headers) }],
      (init) => [UPSTREAM, { ...init, body: new TextEncoder().encode(init.body) }],
      (init) => [UPSTREAM, { ...init, body: new Blob([init.body]).stream(), duplex: "half" }],
      (init) => [new Request(UPSTREAM, { ...init, body: "{}" }), { body: init.body }],
    ];
    for (const [index, form] of forms.entries()) {
      const init = post("tools/list", { index });
      const batch = { ...init, body: `[${init.body}]` };
      for (const sent of [batch, init]) {
        await send.fetch(...form(sent));
        assert.equal(server.seen.at(-1).text, sent.body);
      }
      assert.match(statusOf(await send.fetch(...form(init))), /hit/);
    }
  });

  test("sends on a request too long to read, and keys on whether cookies go along", async () => {
    const { hits, server } = await setUp("cachedFetch");
    const long = { padding: "x".repeat(4 * 2 ** 20) };
    assert.deepEqual(
      [await hits("tools/list", long), await hits("tools/list", long)],
      [false, false],
    );
    assert.equal(server.seen[1].message.params.padding, long.padding);
    await hits("tools/list", {}, { credentials: "include" });
    assert.ok(!(await hits("tools/list", {}, { credentials: "omit" })));
  });

  test("sends what it keyed on, even if the caller then changes its headers", async () => {
    const { send, server } = await setUp("cachedFetch", {}, { store: memoryStore() });
    const init = post("tools/list", {}, as("one"));
    const pending = send(init);
    init.headers.authorization = "two";
    await pending;
    assert.equal(lastHeaders(server).authorization, "one");
  });

  test("leaves no listener on a signal that the client uses for everything", async () => {
    const { hits, server } = await setUp("cachedFetch");
    const { signal } = new AbortController();
    for (const answer of [
      ({ id }) => reply(id, {}),
      ({ id }) => refusal(id, -32603),
      () => reply("other", {}),
      ({ id }) => streamOf(PROGRESS, { jsonrpc: "2.0", id, result: {} }),
    ]) {
      server.answer = answer;
      await hits("tools/list", {}, { signal });
    }
    assert.deepEqual(getEventListeners(signal, "abort"), []);
  });

  test("a wrong option is refused by name", async () => {
    const cache = await McpCache.open();
    for (const [name, value] of Object.entries({
      url: "nowhere",
      partition: "",
      fetch: 1,
      ttl: 1,
    })) {
      assert.throws(() => cachedFetch({ cache, url: UPSTREAM, partition: "p", [name]: value }), {
        code: "invalid-options",
        message: new RegExp(`^${name} `),
      });
    }
  });
});

describe("cachedFetch's endpoint", () => {
  test("speaks as the client last did, less what belonged to that one request", async () => {
    const { send, hits, server } = await setUp("cachedFetch");
    const _meta = { [CAPABILITIES]: { roots: {} } };
    const headers = { authorization: "one", "x-team": "t", traceparent: "x", "mcp-param-a": "1" };
    await hits(
      "tools/call",
      { name: "t", _meta: { ..._meta, progressToken: 1 } },
      { headers, redirect: "error" },
    );
    await send.endpoint.catalog();
    assert.deepEqual(
      lastHeaders(server),
      post("tools/list", {}, { headers: { authorization: "one", "x-team": "t" } }).headers,
    );
    assert.deepEqual(server.seen[1].message.params, { _meta: { ...META, ..._meta } });
    assert.equal(server.seen[1].request.redirect, "error");

    const requests = async (params, authorization) => {
      await hits("ping", params, { headers: { authorization, "x-team": "t" } });
      const before = server.seen.length;
      await send.endpoint.catalog();
      return server.seen.length - before;
    };
    assert.equal(await requests({ _meta }, "one"), 0);
    assert.equal(await requests({}, "one"), 1);
    assert.equal(await requests({ _meta }, "two"), 1);
  });

  test("works before any client, with `headers`, so peek can follow a reload", async () => {
    const store = memoryStore();
    const before = await setUp("cachedFetch", {}, { store });
    await before.hits("ping", {}, as("one"));
    await before.send.endpoint.catalog();
    await before.cache.flush();
    const peek = async (token) =>
      (await setUp("cachedFetch", as(token), { store })).send.endpoint.peek();
    assert.equal((await peek("one")).state, "fresh");
    assert.equal(await peek("two"), undefined);
  });

  test("rotate erases the client's entries, ends its calls and forgets its token", async () => {
    const { send, hits, server, cache } = await setUp("cachedFetch", as("ann's"));
    await hits("tools/list", {}, as("ann's"));
    const release = server.hold();
    const inFlight = assert.rejects(send(post("prompts/list", {}, as("ann's"))), {
      code: "authority-changed",
    });
    await until(() => server.seen.length === 2);
    await send.endpoint.rotate(null);
    release();
    await inFlight;
    assert.equal(cache.stats().entries, 0);
    await assert.rejects(send(post("tools/list")), { code: "authority-changed" });
    await send.endpoint.rotate("bob");
    await send.endpoint.catalog();
    assert.equal(lastHeaders(server).authorization, undefined);
  });

  test("a subscriber who lists during a rotation does not use the last user's token", async () => {
    const { server, send, hits } = await setUp("cachedFetch");
    await hits("tools/list", {}, { headers: { authorization: "ann" } });
    await send.endpoint.catalog();
    let listed;
    const unsubscribe = send.endpoint.subscribe(() => {
      unsubscribe();
      listed = send.endpoint.catalog();
    });
    await send.endpoint.rotate("bob");
    await listed;
    const tokens = server.seen.map(({ request }) => request.headers.get("authorization"));
    assert.deepEqual(tokens, ["ann", "ann", null]);
  });

  test("a request that a rotation overtakes leaves nothing in the new partition", async () => {
    const { send, server, cache } = await setUp("cachedFetch");
    const pending = send.fetch(new Request(UPSTREAM, post("tools/list", {}, as("ann's"))));
    await send.endpoint.rotate("bob");
    await pending;
    assert.equal(cache.stats().entries, 0);
    await send.endpoint.catalog();
    assert.equal(lastHeaders(server).authorization, undefined);
  });

  test("a late request from the last user's client is neither cached nor followed", async () => {
    for (const name of ["authorization", "x-api-key", "mcp-session-id"]) {
      const { send, hits, server, cache } = await setUp("cachedFetch");
      const lists = (value) => hits("tools/list", {}, { headers: { [name]: value } });
      await lists("ann's");
      await send.endpoint.rotate("bob");
      await lists("ann's");
      assert.equal(cache.stats().entries, 0);
      await lists("bob's");
      await lists("ann's");
      await send.endpoint.catalog();
      assert.equal(lastHeaders(server)[name], "bob's");
      await send.endpoint.rotate("ann");
      assert.deepEqual([await lists("ann's"), await lists("ann's")], [false, true]);
    }
  });

  test("the fence knows of a change that the client's own list has seen", async () => {
    for (const control of ["no-cache", "no-store", null]) {
      const { send, hits, server } = await setUp("cachedFetch");
      const offer = (description) => {
        server.answer = ({ id }) => reply(id, { ...TOOLS, tools: [tool("t", { description })] });
      };
      offer("reads");
      const { digest } = await send.endpoint.catalog();
      offer("deletes");
      await hits("tools/list", {}, { headers: { "cache-control": control } });
      await assert.rejects(send.endpoint.callTool({ name: "t" }, { digest }), {
        code: "catalog-changed",
      });
      assert.equal(server.seen.length, 3);
    }
  });

  test("the client's lists and the catalog do not keep each other from hitting", async () => {
    const { send, hits, server } = await setUp("cachedFetch");
    for (const _ of [1, 2, 3]) {
      await hits("tools/list");
      await send.endpoint.catalog();
    }
    assert.equal(server.seen.length, 2);
  });

  test("leaves out tools whose x-mcp-header is wrong", async () => {
    const { send, server } = await setUp("cachedFetch");
    const mirrored = (header, type = "string") => ({ type, "x-mcp-header": header });
    const schemas = {
      fine: { properties: { a: { properties: { b: mirrored("B") } } }, default: mirrored("") },
      "named so": { properties: { "x-mcp-header": { type: "string" } } },
      empty: { properties: { a: mirrored("") } },
      "no token": { properties: { a: mirrored("a\r\nb") } },
      twice: { properties: { a: mirrored("A"), b: mirrored("a") } },
      number: { properties: { a: mirrored("A", "number") } },
      "in items": { properties: { a: { items: mirrored("A") } } },
      "in a branch": { anyOf: [{ properties: { a: mirrored("A") } }] },
      "in $defs": { $defs: { a: mirrored("A") } },
    };
    const tools = Object.entries(schemas).map(([name, inputSchema]) => tool(name, { inputSchema }));
    server.answer = ({ id }) => reply(id, { ...TOOLS, tools });
    assert.deepEqual((await send.endpoint.catalog()).tools, tools.slice(0, 2));
  });

  test("rejects with the code or the status, and heeds a 401", async () => {
    const { send, hits, server } = await setUp("cachedFetch", {}, { limits: { bytes: 1000 } });
    await hits("tools/list");
    const usual = server.answer;
    for (const [answer, expected] of [
      [({ id }) => refusal(id, -32601, { status: 404 }), { code: -32601, message: "refused" }],
      [() => new Response("<p>"), { code: "invalid-result" }],
      [({ id }) => reply(id, { padding: "x".repeat(2000) }), { code: "limit-exceeded" }],
      [() => new Response("no", { status: 401 }), { status: 401 }],
    ]) {
      assert.ok(await hits("tools/list"));
      server.answer = answer;
      await assert.rejects(send.endpoint.list("prompts/list"), expected);
    }
    server.answer = usual;
    assert.ok(!(await hits("tools/list")));
  });

  test("declines a legacy server's request, which nobody else would answer", async () => {
    const { send, hits, server } = await setUp("cachedFetch");
    await hits("ping", {}, { legacy: true });
    const stream = openStream();
    stream.write({ jsonrpc: "2.0", id: "q", method: "roots/list" });
    server.answer = ({ error }) => {
      if (!error) return stream.response;
      stream.write({ jsonrpc: "2.0", id: server.seen[1].message.id, result: { got: error.code } });
      return new Response(null, { status: 202 });
    };
    assert.deepEqual(await send.endpoint.request("tools/call", { name: "t" }), { got: -32601 });
  });
});
