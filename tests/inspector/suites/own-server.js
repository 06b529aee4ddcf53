import assert from "node:assert/strict";
import { it } from "node:test";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { TestServer, tool } from "../../support/mcp-server.js";
import { until } from "../../support/until.js";
import { host, hostMcp, TOKEN } from "../servers.js";

const ADD = "Add your server";
const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const many = (length, make) => Array.from({ length }, (_, index) => make(index));

export function ownServer(site) {
  it("uses the token without keeping it, and shows markup as text", async (t) => {
    const markup = '<img src="x" onerror="document.title=1"><b>bold</b>';
    const server = new TestServer({
      tools: [tool(markup, { description: markup }), tool("twin"), tool("twin", { title: "2" })],
      resources: [{ name: markup, uri: "test://<b>" }],
    });
    const ui = await site.shared(t);
    const url = await hostMcp(t, server);
    await ui.connect(ADD, { url, token: TOKEN });
    assert.deepEqual(await ui.tools(), [markup]);
    assert.match(await ui.text("#tools .empty"), /^Left out: 2 tools/);
    assert.equal(server.count("resources/read"), 0);
    await ui.read("test://<b>");
    assert.equal(await ui.text("#resources pre"), "text of test://<b>");
    assert.deepEqual(await ui.texts("#tools :is(img, b), #resources :is(img, b)"), []);
    assert.deepEqual(await ui.press("Look up again"), []);
    assert.match(await ui.text("#notice"), /^2 of 2 lists came from the cache. No request/);
    const tokens = new Set(server.requests.map(({ headers }) => headers.authorization));
    assert.deepEqual(tokens, new Set([`Bearer ${TOKEN}`]));

    await ui.click("Settings");
    const kept = await ui.page.evaluate(async () => ({
      text: JSON.stringify([localStorage, sessionStorage, location, document.body.outerHTML]),
      databases: (await indexedDB.databases()).map(({ name }) => name),
    }));
    assert.ok(!kept.text.includes(TOKEN));
    assert.deepEqual(kept.databases, ["mcp-cache-inspector"]);
    await ui.click("Cancel");
    // A dialog tells of its closing later, which would close the next one too.
    await until(async () => (await ui.texts("dialog")).length === 0);

    await t.test("keeps the token and the focus when the settings are saved", async () => {
      await ui.connect("Settings", { minTtlMs: "1" });
      assert.equal(server.requests.at(-1).headers.authorization, `Bearer ${TOKEN}`);
      assert.equal(await ui.text(":focus"), "Settings");
    });

    await t.test("removes the token when asked to, or when the URL changes", async () => {
      await ui.connect("Settings", { forget: true });
      assert.equal(server.requests.at(-1).headers.authorization, undefined);
      await ui.connect("Settings", { token: TOKEN });
      const other = new TestServer();
      await ui.connect("Settings", { url: await hostMcp(t, other) });
      assert.equal(other.requests.at(-1).headers.authorization, undefined);
      await ui.press("Remove");
    });

    await t.test("tells servers on one host apart", async () => {
      for (const path of ["/a", "/b", "/b?key=1"]) await ui.connect(ADD, { url: url + path });
      const address = url.slice("http://".length);
      const labels = [`${address}/a`, `${address}/b`, `${address}/b (2)`];
      assert.deepEqual(await ui.texts("nav button"), ["Demo", ...labels, ADD]);
    });
  });

  it("tells the truth about lifetimes", async (t) => {
    const ui = await site.shared(t);

    await t.test("names ttlMs: 0 on a 2.x server, with remedies that work", async () => {
      const handler = createMcpHandler(() => {
        const server = new McpServer({ name: "defaults", version: "1.0.0" });
        server.registerTool("echo", {}, () => ({ content: [] }));
        return server;
      });
      await ui.connect(ADD, { url: (await host(t, toNodeHandler(handler))).url });
      assert.match(await ui.text("#server .message"), /ttlMs: 0.*minTtlMs.*maxStaleMs.*cacheHints/);
      await ui.connect("Settings", { minTtlMs: "60000" });
      assert.deepEqual(await ui.press("Look up again"), []);
      assert.deepEqual(await ui.texts("#server .message"), []);
      await ui.connect("Settings", { minTtlMs: "0", maxStaleMs: "60000" });
      await ui.press("Look up again");
      assert.match(await ui.text("#notice"), /^1 of 1 list came from the cache. 1 was stale/);
    });

    await t.test("names the lack of hints on an older server", async () => {
      const server = new TestServer({ era: "legacy", capabilities: { tools: {} } });
      await ui.connect(ADD, { url: await hostMcp(t, server) });
      assert.match(await ui.text("#server .message"), /no cache hints.*minTtlMs/);
      await ui.connect("Settings", { minTtlMs: "60000" });
      assert.deepEqual(await ui.press("Look up again"), []);
    });

    await t.test("counts the request for a list that has no lifetime", async () => {
      const handlers = { "resources/list": (_, { answer }) => ({ ...answer(), ttlMs: 0 }) };
      await ui.connect(ADD, { url: await hostMcp(t, new TestServer({ handlers })) });
      assert.deepEqual(await ui.press("Look up again"), ["mcp resources/list"]);
      assert.equal(
        await ui.text("#notice"),
        "1 of 2 lists came from the cache. 1 request sent: resources/list.",
      );
    });

    await t.test("listens to a server that has only resources", async () => {
      const server = new TestServer({ capabilities: { resources: { listChanged: true } } });
      await ui.connect(ADD, { url: await hostMcp(t, server) });
      assert.equal(await ui.text("#server .connection"), "listening");
      assert.deepEqual(await ui.texts("#server .message"), []);
      server.resources.push({ name: "new", uri: "test://new" });
      await server.changed("resources");
      await ui.shows("#notice", /resources was invalidated. The server announced a change/);
      await ui.press("Look up again");
      assert.deepEqual(await ui.texts("#resources code"), ["test://note", "test://new"]);
    });
  });

  it("shows long lists and whole resources", async (t) => {
    const text = "twelve chars".repeat(1_000);
    const contents = { "test://0": { mimeType: "image/png", blob: PIXEL }, "test://1": { text } };
    const read = ({ uri }) => {
      if (!contents[uri]) throw new Error("It is <b>locked</b>");
      return { contents: [{ uri, ...contents[uri] }] };
    };
    const server = new TestServer({
      tools: many(90, (index) => tool(`tool_${index}`, { description: `Finds item ${index}.` })),
      resources: many(120, (index) => ({ name: `${index}`, uri: `test://${index}` })),
      handlers: { "resources/read": read },
    });
    const ui = await site.shared(t);
    await ui.connect(ADD, { url: await hostMcp(t, server) });

    await t.test("shows a picture with its type and size, and all of a text", async () => {
      await ui.read("test://0");
      await ui.read("test://1");
      const captions = ["image/png, 70 bytes", "no type, 12,000 characters"];
      assert.deepEqual(await ui.texts("figcaption"), captions);
      await until(() => ui.page.$eval("#resources img", (image) => image.naturalWidth === 1));
      assert.equal(await ui.text("#resources pre"), text);
    });

    await t.test("reaches the 120th resource, and shows its failed read in its row", async () => {
      await ui.click("Show more");
      await ui.read("test://119");
      assert.match(await ui.text("#resources li:last-child"), /119.*It is <b>locked<\/b>/);
      assert.equal((await ui.texts(".message.bad")).length, 1);
    });

    await t.test("brings the best match of a search into view", async () => {
      await ui.page.$eval("#tools .rows", (list) => list.scrollTo(0, 2_000));
      await ui.page.type("#tools input", "item 42");
      await ui.shows("#tools li:first-child code", /^tool_42$/);
      assert.ok((await ui.tools()).length > 50);
      assert.equal(await ui.page.$eval("#tools .rows", (list) => list.scrollTop), 0);
    });
  });
}
