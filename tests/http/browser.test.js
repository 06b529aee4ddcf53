import assert from "node:assert/strict";
import { test } from "node:test";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpCache } from "mcp-cache";
import { createGateway } from "mcp-cache/fetch";
import { bundle, launchBrowser, serve } from "../support/browser.js";
import { post, Scripted, UPSTREAM } from "./setup.js";

const source = 'export { McpCache } from "mcp-cache"; export * from "mcp-cache/fetch";';

/** Runs in the page. */
async function listTwice(url, init) {
  const { McpCache, cachedFetch } = await import("/app.js");
  const fetch = cachedFetch({ cache: await McpCache.open(), url, partition: "ann" });
  const status = async () => (await fetch(url, init)).headers.get("cache-status");
  return [await status(), await status()];
}

test("in Chromium, cachedFetch reaches a gateway from a listed origin only", async (t) => {
  const page = { "/app.js": await bundle({ source }) };
  const [listed, other] = [await serve(page), await serve(page)];
  const gateway = createGateway({
    cache: await McpCache.open(),
    upstream: UPSTREAM,
    fetch: new Scripted().fetch,
    origins: [listed.url],
    authorize: ({ headers }) => ({ partition: headers.get("authorization") }),
  });
  const front = await serve({ "/mcp": toNodeHandler({ fetch: (request) => gateway(request) }) });
  t.after(() => Promise.all([listed, other, front].map((site) => site.close())));
  const browser = await launchBrowser("chromium");
  t.after(() => browser.close());

  const tab = await browser.newPage();
  const init = post(
    "tools/list",
    {},
    { headers: { authorization: "ann" }, credentials: "include" },
  );
  const listFrom = async ({ url }) => {
    await tab.goto(url);
    return tab.evaluate(listTwice, `${front.url}/mcp`, init);
  };
  const miss = "mcp-cache; fwd=miss; stored; detail=absent";
  const [first, second] = await listFrom(listed);
  assert.equal(first, `${miss}, ${miss}`);
  assert.match(second, /^mcp-cache; hit; ttl=\d+$/);
  await assert.rejects(listFrom(other), /Failed to fetch/);
});
