import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { serve } from "../support/browser.js";
import { TestServer, tool } from "../support/mcp-server.js";
import { useInspector } from "./inspector.js";

const TOKEN = "secret-token-1234";
const CORS = {
  "access-control-allow-origin": "*",
  "access-control-allow-headers": "authorization, *",
  "access-control-expose-headers": "mcp-session-id",
};

async function host(t, handler, headers = CORS) {
  const route = (request, response) =>
    request.method === "OPTIONS" ? response.end() : handler(request, response);
  const site = await serve({ "/mcp": route }, { headers });
  t.after(site.close);
  return `${site.url}/mcp`;
}

function hostMcp(t, server) {
  t.after(() => server.close());
  return host(t, server.nodeHandler());
}

async function connect(ui, opener, fields) {
  await ui.press(opener);
  for (const [name, value] of Object.entries(fields)) {
    await ui.page.$eval(`#${name}`, (input, text) => Object.assign(input, { value: text }), value);
  }
  const dashboard = await ui.page.$("main");
  await ui.click("Connect");
  await ui.page.waitForFunction((old) => !old.isConnected, {}, dashboard);
  await ui.idle();
}

describe("the inspector on a user's server", () => {
  const open = useInspector();

  it("uses the token without keeping it, and shows markup as text", async (t) => {
    const markup = '<img src="x" onerror="document.title=1"><b>bold</b>';
    const server = new TestServer({
      tools: [tool(markup, { description: markup }), tool("twin"), tool("twin", { title: "2" })],
      resources: [{ name: markup, uri: "test://<b>" }],
    });
    const ui = await open(t);
    await connect(ui, "Add your server", { url: await hostMcp(t, server), token: TOKEN });
    assert.deepEqual(await ui.tools(), [markup, "twin", "twin"]);
    assert.equal(server.count("resources/read"), 0);
    await ui.press("Read test://<b>");
    assert.equal(await ui.text("#resources pre"), "text of test://<b>");
    assert.deepEqual(await ui.texts("#tools :is(img, b), #resources :is(img, b)"), []);
    assert.deepEqual(await ui.press("Look up again"), []);
    assert.deepEqual(
      new Set(server.requests.map(({ headers }) => headers.authorization)),
      new Set([`Bearer ${TOKEN}`]),
    );

    await server.changed("tools");
    await ui.shows(".node.lit", /invalidated/);
    server.intercept = () => new Response(null, { status: 503 });
    await server.dropStreams();
    await ui.shows("#listener", /retrying/);
    server.intercept = undefined;
    await ui.shows("#listener", /healthy/);

    await ui.press("Settings");
    const kept = await ui.page.evaluate(async () => ({
      text: JSON.stringify([localStorage, sessionStorage, location, document.body.outerHTML]),
      databases: (await indexedDB.databases()).map(({ name }) => name),
    }));
    assert.ok(!kept.text.includes(TOKEN));
    assert.deepEqual(kept.databases, ["mcp-cache-inspector"]);

    await ui.press("Cancel");
    await ui.press("Demo server");
    assert.equal((await ui.tools())[0], "search_issues");
  });

  it("offers fallbackTtlMs for a server with no hints", async (t) => {
    const server = new TestServer({ era: "legacy", capabilities: { tools: {} } });
    const ui = await open(t);
    await connect(ui, "Add your server", { url: await hostMcp(t, server), token: TOKEN });
    assert.match(await ui.text("#notice"), /no cache hints.*fallbackTtlMs/);
    assert.equal(await ui.text("#listener"), "unavailable");

    await connect(ui, "Settings", { fallback: "60000" });
    assert.equal(server.requests.at(-1).headers.authorization, `Bearer ${TOKEN}`);
    assert.deepEqual(await ui.press("Look up again"), []);
    assert.deepEqual(await ui.outcomes(), ["hit memory"]);

    const other = new TestServer();
    await connect(ui, "Settings", { url: await hostMcp(t, other) });
    assert.equal(other.requests.at(-1).headers.authorization, undefined);
    await ui.press("Remove");
    assert.deepEqual(await ui.texts("nav button"), ["Demo server", "Add your server"]);
  });

  it("names the cause of each failure", async (t) => {
    const ui = await open(t);
    const answer = (status, headers) => (_, response) =>
      response.writeHead(status, headers).end("<p>");
    const echo = () => {
      throw new Error(`${TOKEN} is out of quota`);
    };
    const malformed = (_, { id, method } = {}) =>
      method === "tools/list" && Response.json({ jsonrpc: "2.0", id, result: {} });
    for (const [url, token, message] of [
      [
        await hostMcp(t, new TestServer({ intercept: malformed })),
        "",
        /client rejected.*resultType/,
      ],
      [await host(t, answer(200), {}), "", /blocked the request \(CORS\).*allow the origin http/],
      [await host(t, ({ socket }) => socket.destroy()), "", /could not be reached/],
      [await host(t, answer(401)), "", /wants a token/],
      [await host(t, answer(401)), TOKEN, /refused the token/],
      [await host(t, answer(403)), TOKEN, /denied access/],
      [await host(t, answer(404)), "", /HTTP 404.*ends in \/mcp/],
      [await host(t, answer(200, { "content-type": "text/html" })), "", /was not MCP/],
      [
        await hostMcp(t, new TestServer({ handlers: { "tools/list": echo } })),
        TOKEN,
        /\. … is out of quota/,
      ],
    ]) {
      await connect(ui, "Add your server", { url, token });
      assert.match(await ui.text("#notice"), message);
    }

    await ui.press("Add your server");
    await ui.page.type("#url", "no url\n");
    await ui.shows("[role=alert]", /starts with http/);
  });
});
