import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { memoryStore } from "mcp-cache";
import { tool } from "../support/mcp-server.js";
import { until } from "../support/until.js";
import { reply, setUp, TOOLS } from "./setup.js";

describe("the catalog of a cachedFetch is never older than its client's list", () => {
  const offering = (name) => (request) => reply(request.id, { ...TOOLS, tools: [tool(name)] });

  async function withCatalog(cacheOptions) {
    const site = await setUp("cachedFetch", {}, cacheOptions);
    site.server.answer = offering("old");
    await site.send.endpoint.catalog();
    return site;
  }

  async function listAnew({ server, hits }) {
    server.answer = offering("new");
    await hits("tools/list");
  }

  const nameIn = async ({ send }) => (await send.endpoint.catalog()).tools[0].name;

  test("though a cache whose clock is ahead has stored one", async () => {
    const store = memoryStore();
    await (await withCatalog({ store, now: () => 1_002_000 })).cache.flush();
    const site = await setUp("cachedFetch", {}, { store });
    await listAnew(site);
    site.clock.now += 3000;
    assert.deepEqual([await nameIn(site), await nameIn(site)], ["new", "new"]);
    assert.equal(site.server.seen.length, 2);
  });

  test("though its endpoint has given back its wasm memory", async () => {
    const site = await withCatalog();
    await listAnew(site);
    for (let count = 0; count < 25_000; count++)
      site.cache.endpoint({ namespace: "other", partition: "p", send() {} });
    assert.equal(await nameIn(site), "new");
  });

  test("and does not wait for an older walk that hangs", async () => {
    const site = await setUp("cachedFetch", {}, { takeoverMs: 600_000 });
    site.server.answer = () => new Promise(() => {});
    site.send.endpoint.catalog().catch(() => {});
    await until(() => site.server.seen.length === 1);
    await listAnew(site);
    assert.equal(await nameIn(site), "new");
    await site.cache.close();
  });
});
