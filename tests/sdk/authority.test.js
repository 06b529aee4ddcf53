import assert from "node:assert/strict";
import { test } from "node:test";
import { SSEClientTransport } from "@modelcontextprotocol/client";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { CachedClient } from "mcp-cache/sdk";
import { serve } from "../support/browser.js";
import { tool } from "../support/mcp-server.js";
import { http, INFO, names, setUp, wrap } from "./setup.js";

/** Lists one tool, named after a header of the request. */
function echoHeader(server, name) {
  server.handlers["tools/list"] = (_, { answer, headers }) => ({
    ...answer(),
    tools: [tool(headers[name] ?? "none")],
  });
}

async function nameSeenBy(client, options) {
  return (await client.listTools(undefined, options)).tools[0].name;
}

function refuse(server, status, token) {
  server.intercept = (request) =>
    request.headers.get("authorization") === `Bearer ${token}` && new Response(null, { status });
}

const TOKEN_SOURCES = {
  "an authProvider": (server, user) => http(server, { authProvider: { token: () => user.token } }),
  "an async authProvider": (server, user) =>
    http(server, { authProvider: { token: async () => user.token } }),
  "an Authorization header": (server, user) => {
    const headers = {
      get Authorization() {
        return `Bearer ${user.token}`;
      },
    };
    return http(server, { requestInit: { headers } });
  },
  "a wrapped transport": (server, user) => wrap(TOKEN_SOURCES["an authProvider"](server, user)),
};

for (const [source, transportFor] of Object.entries(TOKEN_SOURCES)) {
  const optionsFor = (user) => (source.includes("wrapped") ? { credential: () => user.token } : {});

  test(`a changed token in ${source} misses with no rotate`, async (t) => {
    const { server, connect } = await setUp(t);
    echoHeader(server, "authorization");
    const user = { token: "one" };
    const client = await connect(optionsFor(user), transportFor(server, user));
    for (const token of ["one", "two", "one"]) {
      user.token = token;
      assert.equal(await nameSeenBy(client), `Bearer ${token}`);
    }
    assert.equal(server.count("tools/list"), 2);
  });

  for (const status of [401, 403]) {
    test(`a ${status} drops only the entries of that token in ${source}`, async (t) => {
      const { server, connect } = await setUp(t);
      const [refused, other] = await Promise.all(
        ["one", "two"].map((token) =>
          connect(optionsFor({ token }), transportFor(server, { token })),
        ),
      );
      for (const client of [refused, other]) await client.listTools();
      refuse(server, status, "one");
      await assert.rejects(refused.getPrompt({ name: "greet" }));
      await assert.rejects(refused.listTools());
      await other.listTools();
      assert.equal(server.count("tools/list"), 3);
    });
  }
}

test("a hit is decided within the call where the token is at hand", async (t) => {
  const { server, cache, connect } = await setUp(t);
  for (const source of ["an authProvider", "an Authorization header"]) {
    const client = await connect({}, TOKEN_SOURCES[source](server, { token: "one" }));
    await client.listTools();
    const { hits } = cache.stats();
    const pending = client.listTools();
    assert.equal(cache.stats().hits, hits + 1);
    await pending;
  }
});

test("OAuth refreshes an expired token, and the old token's entries go", async (t) => {
  const { server, connect } = await setUp(t);
  const json = (body) => (_, response) =>
    response.setHeader("content-type", "application/json").end(JSON.stringify(body));
  const issuer = await serve({ "/token": json({ access_token: "new", token_type: "Bearer" }) });
  t.after(issuer.close);
  const tokens = {
    access_token: "old",
    token_type: "Bearer",
    refresh_token: "r",
    issuer: issuer.url,
  };
  const authProvider = {
    redirectUrl: `${issuer.url}/back`,
    clientMetadata: { redirect_uris: [] },
    clientInformation: () => ({ client_id: "test", issuer: issuer.url }),
    discoveryState: () => ({
      authorizationServerUrl: issuer.url,
      resourceMetadata: { resource: server.url },
      authorizationServerMetadata: {
        issuer: issuer.url,
        authorization_endpoint: `${issuer.url}/authorize`,
        token_endpoint: `${issuer.url}/token`,
        response_types_supported: ["code"],
      },
    }),
    tokens: () => tokens,
    saveTokens: (saved) => Object.assign(tokens, saved),
    redirectToAuthorization: () => assert.fail("The user was asked to sign in"),
  };
  echoHeader(server, "authorization");
  const client = await connect({}, http(server, { authProvider }));
  const stuck = await connect({}, TOKEN_SOURCES["an authProvider"](server, { token: "old" }));
  await client.listTools();
  assert.equal(stuck.endpoint.state(), "fresh");

  refuse(server, 401, "old");
  assert.equal(await nameSeenBy(client, { cacheMode: "refresh" }), "Bearer new");
  await assert.rejects(stuck.listTools());
  const sent = server.count("tools/list");
  assert.equal(await nameSeenBy(client), "Bearer new");
  assert.equal(server.count("tools/list"), sent);
});

test("the SSE transport's token is followed too", async (t) => {
  const { server, create } = await setUp(t);
  const user = { token: "one" };
  server.era = "legacy";
  let stream;
  const site = await serve({
    "/sse": (_, response) => {
      stream = new SSEServerTransport("/post", response);
      void server.attach(stream);
    },
    "/post": (request, response) => stream.handlePostMessage(request, response),
  });
  t.after(site.close);
  const client = create({ fallbackTtlMs: 60_000 });
  const authProvider = { token: () => user.token };
  await client.connect(new SSEClientTransport(new URL(`${site.url}/sse`), { authProvider }));
  for (user.token of ["one", "one", "two"]) await client.listTools();
  assert.equal(server.count("tools/list"), 2);
});

test("other headers are part of the key, but for tracing", async (t) => {
  const { server, connect } = await setUp(t);
  for (const name of ["x-api-key", "cookie"]) {
    echoHeader(server, name);
    for (const value of ["a", "b", "a"]) {
      const headers = new Headers({ [name]: value, traceparent: crypto.randomUUID() });
      assert.equal(
        await nameSeenBy(await connect({}, http(server, { requestInit: { headers } }))),
        value,
      );
    }
  }
  const client = await connect();
  for (const cookie of ["c", "d", "c"]) {
    assert.equal(await nameSeenBy(client, { headers: { cookie } }), cookie);
  }
  assert.equal(server.count("tools/list"), 6);
});

test("the partition, credential, context, capabilities and revision each separate", async (t) => {
  const { server, create, connect } = await setUp(t);
  const variants = [
    {},
    { partition: "bob" },
    { namespace: "other" },
    { credential: () => "secret" },
    { context: { locale: "fr" } },
    { capabilities: { elicitation: {} } },
    { versionNegotiation: { mode: "legacy" }, fallbackTtlMs: 60_000 },
  ];
  for (const options of [...variants, ...variants]) await (await connect(options)).listTools();
  assert.equal(server.count("tools/list"), variants.length);

  const late = create();
  late.registerCapabilities({ sampling: {} });
  await late.connect(http(server));
  await late.listTools();
  assert.equal(server.count("tools/list"), variants.length + 1);
});

const SESSIONS = [
  ["HTTP sessions", {}, http, 2],
  ["HTTP without sessions", { sessions: false }, http, 1],
  ["connections in process", {}, (server) => server.inProcess(), 2],
];

for (const [name, fields, transportTo, requests] of SESSIONS) {
  test(`legacy ${name} cost ${requests} list(s), or one where sessions are shared`, async (t) => {
    const { server, connect } = await setUp(t, { era: "legacy", ...fields });
    for (const [sessions, expected] of [
      ["separate", requests],
      ["shared", 1],
    ]) {
      server.requests = [];
      for (const _ of [1, 2]) {
        const options = { sessions, partition: sessions, fallbackTtlMs: 60_000 };
        const client = await connect(options, await transportTo(server));
        assert.deepEqual(names((await client.listTools()).tools), ["echo"]);
      }
      assert.equal(server.count("tools/list"), expected);
    }
  });
}

test("a public list is shared between users only where both opted in", async (t) => {
  const { server, connect } = await setUp(t, { hints: { ttlMs: 60_000, cacheScope: "public" } });
  for (const [partition, sharePublic] of Object.entries({ a: true, b: true, c: false })) {
    const transport = TOKEN_SOURCES["an authProvider"](server, { token: partition });
    await (await connect({ partition, sharePublic }, transport)).listTools();
  }
  assert.equal(server.count("tools/list"), 2);
});

test("shared sessions do not share a read, which is often session state", async (t) => {
  const { server, connect } = await setUp(t, { era: "legacy" });
  const note = { uri: "test://note" };
  for (const _ of [1, 2]) {
    const client = await connect({ sessions: "shared", fallbackTtlMs: 60_000 });
    await client.endpoint.request("resources/read", note);
    await client.readResource(note);
  }
  assert.equal(server.count("resources/read"), 2);
});

test("peek shows nothing that was fetched with another API key", async (t) => {
  const { server, connect } = await setUp(t);
  const plain = await connect();
  for (const name of ["X-Api-Key", "api-key", "x-auth-token", "proxy-authorization"]) {
    const keyed = (key) => connect({}, http(server, { requestInit: { headers: { [name]: key } } }));
    await (await keyed("one")).listTools();
    assert.equal(await (await keyed("two")).endpoint.peek(), undefined);
    await plain.listTools(undefined, { headers: { [name]: "three" } });
    assert.equal(await plain.endpoint.peek(), undefined);
  }
});

test("a wrapped transport reuses nothing until the host gives its credential", async (t) => {
  const { server, cache, connect } = await setUp(t);
  echoHeader(server, "authorization");
  const wrapped = (token) => wrap(TOKEN_SOURCES["an Authorization header"](server, { token }));
  await (await connect()).listTools();
  for (const credential of [undefined, () => undefined]) {
    for (const token of ["admin", "guest"]) {
      const client = await connect({ credential, minTtlMs: 60_000 }, wrapped(token));
      assert.equal(await client.endpoint.peek(), undefined);
      assert.equal(await nameSeenBy(client), `Bearer ${token}`);
      await client.callTool({ name: `Bearer ${token}` });
    }
  }
  const { hits, missesByReason } = cache.stats();
  assert.deepEqual([hits, missesByReason["unreadable-set-credential"] > 0], [0, true]);
});

for (const member of ["_authProvider", "_requestInit", "_fetch"]) {
  test(`nothing is reused over a transport that no longer has ${member}`, async (t) => {
    const { server, connect } = await setUp(t);
    const transport = http(server);
    delete transport[member];
    const client = await connect({}, transport);
    await client.listTools();
    await client.listTools();
    assert.equal(server.count("tools/list"), 2);
  });
}

test("a credential that the options inherit keeps users apart", async (t) => {
  const { server, cache } = await setUp(t);
  let token = "alice";
  const options = Object.create({ credential: () => token });
  const client = new CachedClient(
    INFO,
    Object.assign(options, { cache, namespace: "s", partition: "p" }),
  );
  t.after(() => client.close());
  await client.connect(http(server));
  await client.listTools();
  token = "bob";
  await client.listTools();
  assert.equal(server.count("tools/list"), 2);
});
