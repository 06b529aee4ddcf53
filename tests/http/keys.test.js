import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { cachedFetch, createGateway } from "mcp-cache/fetch";
import {
  ADAPTERS,
  CAPABILITIES,
  post,
  reply,
  setUp,
  statusOf,
  TOOLS,
  UPSTREAM,
  VERSION,
} from "./setup.js";

const base64 = (text) => `=?base64?${Buffer.from(text).toString("base64")}?=`;

for (const adapter of Object.keys(ADAPTERS)) {
  describe(`${adapter}: what is in the key`, () => {
    test("a credential that the options inherit", async () => {
      const { cache, server } = await setUp(adapter);
      let token = "ann";
      const own = { cache, fetch: server.fetch };
      const inheriting = (options) =>
        Object.assign(Object.create({ credential: () => token }), own, options);
      const send =
        adapter === "gateway"
          ? createGateway(inheriting({ upstream: UPSTREAM, authorize: () => ({ partition: "p" }) }))
          : cachedFetch(inheriting({ url: UPSTREAM, partition: "p" }));
      for (token of ["ann", "ann", "bob"])
        await (await send(new Request(UPSTREAM, post("tools/list")))).text();
      assert.equal(server.seen.length, 2);
    });

    test("the credential, and every header that is not neutral", async () => {
      const { hits } = await setUp(adapter);
      await hits("tools/list");
      const names = ["authorization", "cookie", "accept-language", "x-api-key", "mcp-param-a"];
      for (const name of [...names, "mcp-session-id", "contented", "b3x"]) {
        const ask = (value) => hits("tools/list", {}, { headers: { [name]: value } });
        assert.deepEqual(
          [await ask("1"), await ask("2"), await ask("1")],
          [false, false, true],
          name,
        );
      }
    });

    test("no neutral header", async () => {
      const { hits } = await setUp(adapter);
      await hits("tools/list");
      const tracing = ["traceparent", "tracestate", "baggage", "x-b3-spanid", "x-request-id"];
      for (const name of [...tracing, "Accept", "Content-Type", "Content-Language"])
        assert.ok(await hits("tools/list", {}, { headers: { [name]: "other" } }), name);
    });

    test("the body, but not its id, layout or progress token", async () => {
      const { hits, send } = await setUp(adapter);
      await hits("tools/list", { a: 1, b: 2 });
      assert.ok(await hits("tools/list", { b: 2, a: 1, _meta: { progressToken: 7 } }));
      const init = post("tools/list", { a: 1, b: 2 });
      const body = JSON.stringify(JSON.parse(init.body), null, 2);
      assert.match(statusOf(await send({ ...init, body })), /hit/);
      assert.ok(!(await hits("tools/list", { a: 1, b: 2, cursor: "2" })));
      assert.ok(!(await hits("prompts/list", { a: 1, b: 2 })));
      assert.ok(
        !(await hits("tools/list", { a: 1, b: 2, _meta: { [CAPABILITIES]: { roots: {} } } })),
      );
    });

    test("a legacy request's revision", async () => {
      const { hits } = await setUp(adapter);
      const ask = (version) =>
        hits("tools/list", {}, { legacy: true, headers: { "mcp-protocol-version": version } });
      await ask("2025-06-18");
      assert.deepEqual(
        [await ask("2025-11-25"), await ask(null), await ask("2025-06-18")],
        [false, false, true],
      );
    });

    test("the host's own credential and context, and the URL", async () => {
      let token = "one";
      const options = { namespace: "n", credential: async () => token, context: { locale: "en" } };
      const { hits, cache, server } = await setUp(adapter, options);
      await hits("tools/list");
      const other = async (changes) => {
        const send = ADAPTERS[adapter]({ cache, fetch: server.fetch, ...options, ...changes });
        const url = changes.url ?? changes.upstream;
        const init = post("tools/list");
        return statusOf(await (url && send.fetch ? send.fetch(url, init) : send(init)));
      };
      assert.match(await other({}), /hit/);
      assert.match(await other({ context: { locale: "de" } }), /fwd=miss/);
      const option = adapter === "gateway" ? "upstream" : "url";
      assert.match(await other({ [option]: "http://upstream.test/mcp?team=2" }), /fwd=miss/);
      token = "two";
      assert.ok(!(await hits("tools/list")));
    });

    test("shared sessions share lists if their capabilities agree, and never reads", async () => {
      const { hits, server } = await setUp(adapter, { sessions: "shared" });
      server.answer = ({ id }) => reply(id, TOOLS, { headers: { "mcp-session-id": id } });
      for (const [id, capabilities] of Object.entries({ a: {}, b: {}, c: { roots: {} } }))
        await hits("initialize", { capabilities }, { id, legacy: true });
      const ask = (session, method, params) =>
        hits(method, params, { legacy: true, headers: { "mcp-session-id": session } });
      await ask("a", "tools/list");
      assert.deepEqual([await ask("b", "tools/list"), await ask("c", "tools/list")], [true, false]);
      const read = (session) => ask(session, "resources/read", { uri: "a:b" });
      assert.deepEqual([await read("a"), await read("b"), await read("a")], [false, false, true]);
    });
  });

  describe(`${adapter}: headers that mirror the body`, () => {
    const uri = "file:///a.txt";
    const wrong = {
      "no Mcp-Method": { "mcp-method": null },
      "another Mcp-Method": { "mcp-method": "tools/list" },
      "Mcp-Method in another case": { "mcp-method": "Resources/Read" },
      "no Mcp-Name": { "mcp-name": null },
      "another Mcp-Name": { "mcp-name": "file:///b.txt" },
      "another Mcp-Name in Base64": { "mcp-name": base64("file:///b.txt") },
      "a sentinel in upper case": { "mcp-name": base64(uri).replace("base64", "BASE64") },
      "no revision": { "mcp-protocol-version": null },
      "another revision": { "mcp-protocol-version": "2025-11-25" },
    };
    for (const [name, headers] of Object.entries(wrong)) {
      test(`${name} goes to the server, and is not stored`, async () => {
        const { hits, send, cache } = await setUp(adapter);
        await hits("resources/read", { uri });
        const response = await send(post("resources/read", { uri }, { headers }));
        assert.equal(statusOf(response), "mcp-cache; fwd=bypass; detail=header-mismatch");
        await response.text();
        assert.equal(cache.stats().entries, 1);
      });
    }

    test("so do a modern header on a legacy body, and mirrors of nothing", async () => {
      const { send } = await setUp(adapter);
      for (const init of [
        post("tools/list", { _meta: { [VERSION]: undefined } }),
        post("tools/list", {}, { headers: { "mcp-name": "x" } }),
        post("tools/list", {}, { legacy: true, headers: { "mcp-method": "tools/call" } }),
      ])
        assert.match(statusOf(await send(init)), /header-mismatch/);
    });

    test("Base64 is decoded before it is compared", async () => {
      const { hits } = await setUp(adapter);
      const read = (uri, name) =>
        hits("resources/read", { uri }, { headers: { "mcp-name": name } });
      for (const value of [
        "Hello, 世界",
        " padded ",
        "line1\nline2",
        "=?base64?literal?=",
        "a",
        "ab",
      ])
        assert.deepEqual(
          [await read(value, base64(value)), await read(value, base64(value))],
          [false, true],
        );
      assert.ok(await read("a", "a"));
      assert.ok(!(await read("=?base64?literal?=", "=?base64?literal?=")));
    });
  });
}
