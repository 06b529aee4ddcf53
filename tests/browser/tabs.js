import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/until.js";

/** So long that only a message, never a recheck, can explain what a tab knows. */
const NO_RECHECK = { recheckMs: 600_000 };
const SIGNALS = ["notify", "invalidate", "clear", "logOut"];

const locks = (tab) => tab.page.evaluate(() => navigator.locks.query());

/** Several tabs and workers on one database. */
export function tabTests(setUp) {
  /** Two tabs that hold version 1, fetched once, of a server that has moved on. */
  async function twoWarmTabs(t, options) {
    const { server, openTab, url } = await setUp(t);
    const [one, other] = [await openTab(), await openTab(options)];
    for (const tab of [one, other]) assert.equal(await tab.call("version"), "v1");
    assert.equal(server.requests, 1);
    server.version = "v2";
    return { one, other, url };
  }

  for (const signal of SIGNALS) {
    test(`${signal} in one tab reaches the other at once, and fires its subscribe`, async (t) => {
      const { one, other } = await twoWarmTabs(t, NO_RECHECK);
      const reported = () => other.page.evaluate(() => app.states.at(-1));
      assert.equal(await reported(), "fresh");
      await one.call(signal);
      await until(async () => (await reported()) !== "fresh");
      assert.equal(await other.call("version"), "v2");
    });

    test(`${signal} holds after recheckMs in a tab that lost the message`, async (t) => {
      const recheckMs = 30;
      const { one, other } = await twoWarmTabs(t, { recheckMs, deaf: true });
      await one.call(signal);
      await sleep(recheckMs + 5);
      assert.equal(await other.call("version"), "v2");
    });
  }

  test("a catalog that one tab refreshes reaches the other's subscribers", async (t) => {
    const { one, other } = await twoWarmTabs(t, NO_RECHECK);
    const heard = () => other.page.evaluate(() => app.states.length);
    const before = await heard();
    await one.call("refresh");
    await until(async () => (await heard()) > before);
    assert.equal(await other.call("version"), "v2");
  });

  test("tabs that miss together fetch once, and hold no lock afterwards", async (t) => {
    const { server, openTab } = await setUp(t);
    const tabs = [await openTab({ takeoverMs: 60_000 }), await openTab({ takeoverMs: 60_000 })];
    const release = server.holdNext();
    const versions = Promise.all(tabs.map((tab) => tab.call("version")));
    await until(async () => (await locks(tabs[0])).pending.length > 0);
    release();
    assert.deepEqual(await versions, ["v1", "v1"]);
    assert.equal(server.requests, 1);
    await until(async () => (await locks(tabs[0])).held.length === 0);
  });

  test("a tab does not wait for ever on another's fetch", async (t) => {
    const { server, openTab } = await setUp(t);
    const [stuck, other] = [await openTab(), await openTab({ takeoverMs: 50 })];
    const release = server.holdNext();
    const late = stuck.call("version");
    await until(() => server.requests === 1);
    assert.equal(await other.call("version"), "v1");
    assert.equal(server.requests, 2);
    release();
    await late;
  });

  test("a reply in flight across another tab's change is never served from the store", async (t) => {
    const { server, openTab } = await setUp(t);
    const [slow, other] = [await openTab({ deaf: true }), await openTab()];
    const release = server.holdNext();
    const late = slow.call("read", "file:///a");
    await until(() => server.requests === 1);
    await other.call("invalidate");
    release();
    await late;
    await other.call("read", "file:///a");
    assert.equal(server.requests, 2);
  });

  test("a page returns from the back/forward cache, and learns what it missed", async (t) => {
    const { one, other, url } = await twoWarmTabs(t, NO_RECHECK);
    // Puppeteer cannot navigate a Firefox tab again after it has been restored.
    t.after(() => other.page.close());
    await other.page.bringToFront();
    await other.page.evaluate(() => {
      addEventListener("pageshow", ({ persisted }) => Object.assign(app, { persisted }));
    });
    await other.page.goto(`${url}/away`);
    await one.call("notify");
    await other.page.evaluate(() => void setTimeout(() => history.back()));
    // Evaluation fails while the page is between documents.
    await until(() => other.page.evaluate(() => "app" in globalThis).catch(() => false));
    assert.ok(await other.page.evaluate(() => app.cache !== undefined), "the page was loaded anew");
    await until(() => other.page.evaluate(() => app.persisted));
    assert.equal(await other.call("version"), "v2");

    await one.call("notify");
    await until(async () => (await other.call("state")) !== "fresh");
  });

  for (const kind of ["dedicated", "service"]) {
    test(`a ${kind} worker shares results and changes with a tab`, async (t) => {
      const { server, database, openTab } = await setUp(t);
      const tab = await openTab(NO_RECHECK);
      await tab.page.evaluate(startWorker, kind);
      const inWorker = (...call) => tab.page.evaluate((call) => callWorker(...call), call);
      await tab.call("version");
      await inWorker("reset", database);
      await inWorker("open");
      assert.equal(await inWorker("version"), "v1");
      assert.equal(server.requests, 1);

      server.version = "v2";
      await inWorker("notify");
      await until(async () => (await tab.call("state")) === "invalidated");
      assert.equal(await inWorker("version"), "v2");
      assert.equal(await tab.call("version"), "v2");
      assert.equal(server.requests, 2);
    });
  }
}

/** Runs in the page. */
async function startWorker(kind) {
  if (kind === "service") await navigator.serviceWorker.register("/worker.js");
  const worker =
    kind === "service" ? (await navigator.serviceWorker.ready).active : new Worker("/worker.js");
  globalThis.callWorker = (method, input) =>
    new Promise((resolve, reject) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = ({ data }) => (data.error ? reject(data.error) : resolve(data.result));
      worker.postMessage({ method, input }, [port2]);
    });
}
