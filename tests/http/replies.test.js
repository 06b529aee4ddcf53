import assert from "node:assert/strict";
import { describe, mock, test } from "node:test";
import { until } from "../support/until.js";
import {
  ADAPTERS,
  post,
  refusal,
  reply,
  resultOf,
  setUp,
  statusOf,
  streamOf,
  TOOLS,
  UPSTREAM,
} from "./setup.js";

const JSON_TYPE = { headers: { "content-type": "application/json; charset=utf-8" } };

for (const adapter of Object.keys(ADAPTERS)) {
  describe(`${adapter}: hits`, () => {
    test("are the server's bytes, with the new id and the lifetime left", async () => {
      const { server, send, clock } = await setUp(adapter);
      const result = (ttl) => `{ "n": 12345678901234567890, "s": "\\ud800é", "ttlMs": ${ttl} }`;
      server.answer = ({ id }) =>
        new Response(`\uFEFF{"result":${result("6e4")},"id":${id},"jsonrpc":"2.0"}`, JSON_TYPE);
      await send(post("tools/list"));
      clock.now += 1500;
      for (const id of ['"a\\"b"', "98765432109876543210"]) {
        const init = post("tools/list", {}, { id: 0 });
        const hit = await send({ ...init, body: init.body.replace('"id":0', `"id":${id}`) });
        assert.equal(await hit.text(), `{"jsonrpc":"2.0","id":${id},"result":${result(58_500)}}`);
        assert.equal(statusOf(hit), "mcp-cache; hit; ttl=58");
      }
      assert.equal(server.seen.length, 1);
    });

    test("parse nothing", async () => {
      const { hits } = await setUp(adapter);
      await hits("tools/list");
      const parse = mock.method(JSON, "parse");
      const hit = await hits("tools/list").finally(() => parse.mock.restore());
      assert.deepEqual([hit, parse.mock.callCount()], [true, 0]);
    });

    test("have none of the first response's headers", async () => {
      const { server, send } = await setUp(adapter);
      const headers = { "set-cookie": "a=b", "mcp-session-id": "s", "cache-status": "origin; hit" };
      server.answer = ({ id }) => reply(id, TOOLS, { headers });
      const miss = await send(post("tools/list"));
      assert.equal(miss.headers.get("mcp-session-id"), "s");
      assert.equal(statusOf(miss), "origin; hit, mcp-cache; fwd=miss; stored; detail=absent");
      const hit = await send(post("tools/list"));
      const names = [...hit.headers.keys()].filter((name) => name !== "cache-control");
      assert.deepEqual(names, ["cache-status", "content-type"]);
      assert.equal(statusOf(hit), "mcp-cache; hit; ttl=60");
    });

    test("come from a reply in an event stream too", async () => {
      const { server, send } = await setUp(adapter);
      server.answer = ({ id }) =>
        streamOf("id: 1\r\ndata:\r\n\r\n: keep-alive\n\n", { jsonrpc: "2.0", id, result: TOOLS });
      assert.deepEqual(await resultOf(send(post("tools/list"))), TOOLS);
      assert.deepEqual(await resultOf(send(post("tools/list"))), TOOLS);
      assert.equal(server.seen.length, 1);
    });

    test("end with the lifetime, and with an invalidation of the URL", async () => {
      const { send, hits, clock, cache } = await setUp(adapter);
      await hits("tools/list");
      clock.now += 60_000;
      const status = async () => statusOf(await send(post("tools/list")));
      assert.equal(await status(), "mcp-cache; fwd=stale; stored; detail=expired");
      await cache.invalidate({ namespace: UPSTREAM });
      assert.equal(await status(), "mcp-cache; fwd=stale; stored; detail=invalidated");
    });

    test("no-cache refreshes, and no-store bypasses", async () => {
      const { server, send } = await setUp(adapter);
      server.answer = ({ id }) => reply(id, { ...TOOLS, version: server.seen.length });
      const ask = async (value) => {
        const response = await send(
          post("tools/list", {}, { headers: { "cache-control": value } }),
        );
        return [(await resultOf(response)).version, statusOf(response).slice(11)];
      };
      await ask(null);
      assert.deepEqual(await ask("No-Cache"), [2, "fwd=request; stored; detail=refresh"]);
      assert.deepEqual(await ask("max-age=0"), [3, "fwd=request; stored; detail=refresh"]);
      assert.deepEqual(await ask("no-cache,no-store"), [4, "fwd=request; detail=bypass"]);
      assert.deepEqual(await ask("no-transform"), [3, "hit; ttl=60"]);
    });

    test("need fallbackTtlMs where the server gives no lifetime, and the status says so", async () => {
      for (const fallbackTtlMs of [0, 1000]) {
        const { server, send } = await setUp(adapter, { fallbackTtlMs });
        server.answer = ({ id }) => reply(id, { tools: [] });
        await send(post("tools/list", {}, { legacy: true }));
        const second = await send(post("tools/list", {}, { legacy: true }));
        assert.match(statusOf(second), fallbackTtlMs ? /hit/ : /detail=no-ttl-set-fallback/);
        assert.deepEqual(await resultOf(second), { tools: [] });
      }
    });
  });

  describe(`${adapter}: never stored`, () => {
    const cases = {
      "an error": ({ id }) => refusal(id, -32603),
      "an HTTP error": ({ id }) => reply(id, TOOLS, { status: 500 }),
      "a result that needs input": ({ id }) =>
        reply(id, { ...TOOLS, resultType: "input_required" }),
      "another request's result": () => reply("other", TOOLS),
      "a result that varies by anything": ({ id }) => reply(id, TOOLS, { headers: { vary: "*" } }),
      "a result over the limit": ({ id }) => reply(id, { ...TOOLS, padding: "x".repeat(2000) }),
      "a result far over the limit": ({ id }) => reply(id, { ...TOOLS, padding: "x".repeat(9000) }),
    };
    for (const [name, answer] of Object.entries(cases)) {
      test(`${name}, which the client gets as it was`, async () => {
        const { server, send, cache } = await setUp(adapter, {}, { limits: { bytes: 1000 } });
        server.answer = answer;
        const response = await send(post("tools/list", {}, { id: 1 }));
        const expected = answer({ id: 1 });
        assert.equal(response.status, expected.status);
        assert.equal(await response.text(), await expected.text());
        assert.equal(cache.stats().entries, 0);
      });
    }

    test("a tool's result, a retry with input, or params that cannot be keyed", async () => {
      const { server, send, cache } = await setUp(adapter);
      const unsafe = post("tools/list", { n: 0 });
      unsafe.body = unsafe.body.replace('"n":0', '"n":9007199254740993');
      const input = post("resources/read", { uri: "a:b", requestState: "s" });
      for (const init of [post("tools/call", { name: "t" }), input, unsafe]) {
        assert.deepEqual(await resultOf(send(init)), TOOLS);
        assert.equal(server.seen.at(-1).text, init.body);
      }
      assert.equal(cache.stats().entries, 0);
    });
  });

  describe(`${adapter}: callers at once`, () => {
    const three = (send) => ["a", "b", "c"].map((id) => send(post("tools/list", {}, { id })));
    const arrived = (server, count) => until(() => server.seen.length === count);

    test("share one request, or its error, each under its own id", async () => {
      for (const answer of [({ id }) => reply(id, TOOLS), ({ id }) => refusal(id, -32603)]) {
        const { server, send } = await setUp(adapter);
        server.answer = answer;
        const release = server.hold();
        const pending = three(send);
        await arrived(server, 1).then(release);
        const responses = await Promise.all(pending);
        for (const [index, id] of ["a", "b", "c"].entries())
          assert.deepEqual(await responses[index].json(), await answer({ id }).json());
        assert.match(statusOf(responses[1]), /; collapsed/);
        assert.equal(server.seen.length, 1);
      }
    });

    test("each get an HTTP error of their own", async () => {
      const { server, send } = await setUp(adapter);
      server.answer = ({ id }) => new Response(`no, ${id}`, { status: 429 });
      const texts = await Promise.all(three(send).map(async (sent) => (await sent).text()));
      assert.deepEqual(texts, ["no, a", "no, b", "no, c"]);
    });

    test("outlive a leader who leaves, and the request ends when nobody waits", async () => {
      const { server, send } = await setUp(adapter);
      const release = server.hold();
      const leave = async (method, joiners) => {
        const leader = new AbortController();
        const left = send(post(method, {}, { signal: leader.signal })).catch(() => {});
        await until(() => server.seen.at(-1)?.message.method === method);
        const joined = joiners();
        await new Promise(setImmediate);
        leader.abort();
        await left;
        return joined;
      };
      await leave("prompts/list", () => []);
      assert.ok(server.seen[0].signal.aborted);
      const joined = await leave("tools/list", () => three(send));
      release();
      for (const response of joined) assert.deepEqual(await resultOf(response), TOOLS);
      assert.equal(server.seen.length, 2);
    });
  });

  describe(`${adapter}: errors as signals`, () => {
    const refusals = {
      "in JSON": ({ id }) => refusal(id, -32602),
      "in a stream": ({ id }) => streamOf({ jsonrpc: "2.0", id, error: { code: -32601 } }),
      "with status 400 and no id": () => refusal(null, -32020, { status: 400 }),
    };
    for (const [name, answer] of Object.entries(refusals)) {
      test(`a refused tool call ${name} ends the tool list alone`, async () => {
        const { server, hits } = await setUp(adapter);
        const usual = server.answer;
        server.answer = (message) => (message.method === "tools/call" ? answer : usual)(message);
        for (const method of ["tools/list", "prompts/list", "tools/call"]) await hits(method);
        assert.deepEqual([await hits("tools/list"), await hits("prompts/list")], [false, true]);
      });
    }

    test("a refused cursor ends its list, and a refused revision ends discovery", async () => {
      for (const status of [200, 400]) {
        const { server, hits } = await setUp(adapter);
        server.answer = ({ id, params }) =>
          params.code ? refusal(id, params.code, { status }) : reply(id, TOOLS);
        for (const method of ["tools/list", "server/discover"]) await hits(method);
        await hits("tools/list", { cursor: "bad", code: -32602 });
        assert.deepEqual([await hits("tools/list"), await hits("server/discover")], [false, true]);
        await hits("prompts/list", { code: -32022 });
        assert.deepEqual([await hits("tools/list"), await hits("server/discover")], [true, false]);
      }
    });

    test("401 and 403 end that credential's entries, and reach the client", async () => {
      for (const [status, method] of [
        [401, "tools/call"],
        [403, "prompts/list"],
      ]) {
        const { server, send, hits } = await setUp(adapter);
        const as = (token, more) => ({ headers: { authorization: token, ...more } });
        await hits("tools/list", {}, as("old", { "x-context": "1" }));
        await hits("tools/list", {}, as("new"));
        const usual = server.answer;
        server.answer = () =>
          new Response("no", { status, headers: { "www-authenticate": "Bearer" } });
        const response = await send(post(method, {}, as("old")));
        assert.deepEqual(
          [response.status, response.headers.get("www-authenticate"), await response.text()],
          [status, "Bearer", "no"],
        );
        server.answer = usual;
        assert.ok(!(await hits("tools/list", {}, as("old", { "x-context": "1" }))));
        assert.ok(await hits("tools/list", {}, as("new")));
      }
    });
  });
}
