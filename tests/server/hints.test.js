import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { createHintPolicy } from "mcp-cache/server";

const hint = (ttlMs, cacheScope) => ({ ttlMs, cacheScope });

describe("createHintPolicy", () => {
  test("takes each field from the strongest source that has it", async () => {
    const sources = ["result", "definition", "method", "default"];
    for (const [ttlRank, ttlFrom] of [...sources, "none"].entries()) {
      for (const [scopeRank, scopeFrom] of [...sources, "none"].entries()) {
        // Each weaker source disagrees, and each stronger one is silent.
        const [result, definition, resourceRead, fallback] = sources.map((_, rank) => ({
          ...(rank >= ttlRank && { ttlMs: rank === ttlRank ? 1 : 2 }),
          ...(rank >= scopeRank && { cacheScope: rank === scopeRank ? "public" : "private" }),
        }));
        const policy = await createHintPolicy({ ...fallback, resourceRead });
        assert.deepEqual(
          policy.apply("resources/read", result, { definition }),
          hint(ttlFrom === "none" ? 0 : 1, scopeFrom === "none" ? "private" : "public"),
          `ttlMs from ${ttlFrom}, cacheScope from ${scopeFrom}`,
        );
      }
    }
  });

  test("has an option for each cacheable method, and a definition counts for reads alone", async () => {
    const methods = {
      discover: "server/discover",
      tools: "tools/list",
      prompts: "prompts/list",
      resources: "resources/list",
      resourceTemplates: "resources/templates/list",
      resourceRead: "resources/read",
    };
    for (const [option, method] of Object.entries(methods)) {
      const policy = await createHintPolicy({ ttlMs: 9, [option]: { ttlMs: 0 } });
      const zeroes = Object.values(methods).filter((each) => policy.apply(each, {}).ttlMs === 0);
      assert.deepEqual(zeroes, [method]);
      const { ttlMs } = policy.apply(method, {}, { definition: { uri: "a:b", ttlMs: 5 } });
      assert.equal(ttlMs, option === "resourceRead" ? 5 : 0);
    }
  });

  test("strips legacy and input_required results, and leaves other methods alone", async () => {
    const policy = await createHintPolicy(hint(9, "public"));
    const result = Object.freeze({ a: 1, ...hint(5, "private") });
    assert.deepEqual(policy.apply("tools/list", result, { legacy: true }), { a: 1 });
    const resultType = "input_required";
    assert.deepEqual(policy.apply("resources/read", { ...result, resultType }), {
      a: 1,
      resultType,
    });
    assert.deepEqual(policy.apply("tools/call", result, { legacy: true }), result);
    assert.deepEqual(policy.apply("prompts/get", { a: 1 }), { a: 1 });
  });

  test("a handler's unusable value means no reuse, never the policy's", async () => {
    const policy = await createHintPolicy(hint(9, "public"));
    for (const ttlMs of [-1, 1.5, Number.NaN, Number.POSITIVE_INFINITY, "5", null])
      assert.equal(policy.apply("tools/list", { ttlMs }).ttlMs, 0);
    assert.deepEqual(policy.apply("tools/list", { cacheScope: "no-store" }), hint(0, "private"));
  });

  test("refuses a wrong configuration by name", async () => {
    const named = (name) => ({ code: "invalid-options", message: new RegExp(name) });
    const wrong = {
      "^ttlMs ": { ttlMs: -1 },
      "^cacheScope ": { cacheScope: "shared" },
      "^tools.ttlMs ": { tools: { ttlMs: 0.5 } },
      "^resourceRead.cacheScope ": { resourceRead: { cacheScope: "no-store" } },
      "^tool ": { tool: {} },
      "^ttl .* prompts": { prompts: { ttl: 1 } },
      discover: { discover: 5 },
    };
    for (const [name, options] of Object.entries(wrong))
      await assert.rejects(createHintPolicy(options), named(name));
    const { apply } = await createHintPolicy();
    assert.throws(
      () => apply("resources/read", {}, { definition: hint("1") }),
      named("^definition.ttlMs"),
    );
    assert.throws(() => apply("tools/list", null), named("^result"));
  });
});

describe("a policy on the official server", () => {
  const definitions = {
    "a:logo": hint(86_400_000, "public"),
    "a:quote": { ttlMs: 1 },
    "a:plain": {},
  };

  async function connect(t, mode) {
    const policy = await createHintPolicy({ ttlMs: 30_000, tools: hint(300_000, "public") });
    const handler = createMcpHandler(({ era }) => {
      const legacy = era === "legacy";
      const capabilities = { tools: {}, prompts: {}, resources: {} };
      const server = new Server({ name: "hinted", version: "1" }, { capabilities });
      for (const list of ["tools", "prompts"])
        server.setRequestHandler(`${list}/list`, ({ method }) =>
          policy.apply(method, { [list]: [] }, { legacy }),
        );
      server.setRequestHandler("resources/read", ({ method, params: { uri } }) => {
        const result = { contents: [], ...(uri === "a:quote" && { ttlMs: 1234 }) };
        return policy.apply(method, result, { definition: definitions[uri], legacy });
      });
      return server;
    });
    const fetch = (url, init) => handler.fetch(new Request(url, init));
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    await client.connect(
      new StreamableHTTPClientTransport(new URL("http://server.test/"), { fetch }),
    );
    t.after(() => client.close());
    const reads = Object.keys(definitions).map((uri) => client.readResource({ uri }));
    const results = await Promise.all([client.listTools(), client.listPrompts(), ...reads]);
    return results.map(({ ttlMs, cacheScope }) => hint(ttlMs, cacheScope));
  }

  test("gives the method's, the default, the resource's and the handler's hints", async (t) => {
    assert.deepEqual(await connect(t, "auto"), [
      hint(300_000, "public"),
      hint(30_000, "private"),
      hint(86_400_000, "public"),
      hint(1234, "private"),
      hint(30_000, "private"),
    ]);
  });

  test("gives a legacy client none", async (t) => {
    assert.deepEqual(await connect(t, "legacy"), Array(5).fill(hint()));
  });
});
