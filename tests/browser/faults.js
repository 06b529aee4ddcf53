import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/until.js";

/** For a store that is meant to time out. */
const IMPATIENT = { storeTimeoutMs: 250 };

/** The tab answers from memory alone, says so, and can still log out. */
export async function assertFallsBack(tab, server) {
  await tab.call("open");
  assert.deepEqual([await tab.call("version"), await tab.call("version")], ["v1", "v1"]);
  assert.equal(server.requests, 1);
  assert.equal((await tab.call("stats")).store, "fallback");
  await tab.call("logOut");
}

/** The same cache, not reopened, comes to write a result that a new cache then finds. */
export async function assertRecovers(tab, server) {
  let uri;
  await until(async () => {
    uri = `file:///${server.requests}`;
    await tab.call("read", uri, { length: 5000 });
    if ((await tab.call("stats")).store !== "ready") return false;
    return (await tab.call("rows")).some(({ length }) => length > 5000);
  });
  const { requests } = server;
  await tab.call("open");
  await tab.call("read", uri, { length: 5000 });
  assert.equal(server.requests, requests);
}

/** IndexedDB going wrong under a cache. */
export function faultTests(setUp) {
  test("IndexedDB is absent", async (t) => {
    const { server, loadTab } = await setUp(t);
    const tab = await loadTab();
    await tab.page.evaluate(() => app.patch(globalThis, "indexedDB", undefined));
    await assertFallsBack(tab, server);
  });

  test("IndexedDB is refused to a sandboxed page", async (t) => {
    const headers = {
      "content-security-policy": "sandbox allow-scripts",
      "access-control-allow-origin": "*",
    };
    const { server, loadTab } = await setUp(t, { ownOrigin: true, headers });
    await assertFallsBack(await loadTab(), server);
  });

  test("IndexedDB is refused after it held rows, so a logout fails aloud", async (t) => {
    const tab = await (await setUp(t)).openTab();
    await tab.call("version");
    await tab.page.evaluate(() => {
      const refuse = () => {
        throw new DOMException("Refused", "SecurityError");
      };
      app.patch(IDBFactory.prototype, "open", refuse);
      app.patch(IDBDatabase.prototype, "transaction", refuse);
    });
    const code = await tab.page.evaluate(() => app.logOut().catch((error) => error.code));
    assert.equal(code, "store-failed");
  });

  test("an open never settles", async (t) => {
    const { server, loadTab } = await setUp(t);
    const tab = await loadTab();
    await tab.page.evaluate(() => {
      app.patch(IDBFactory.prototype, "open", () => {
        app.mend();
        return new EventTarget();
      });
    });
    await tab.call("open", IMPATIENT);
    assert.equal(await tab.call("version"), "v1");
    assert.ok((await tab.call("stats")).storeFaults > 0);
    await assertRecovers(tab, server);
  });

  test("an open is blocked by another tab", async (t) => {
    const { server, loadTab, openTab } = await setUp(t);
    const blocker = await loadTab();
    await blocker.page.evaluate(async () => {
      // It ignores `versionchange`, so the delete waits, and every open waits behind the delete.
      globalThis.stubborn = await app.settled(indexedDB.open(app.database));
      await new Promise((resolve) => {
        indexedDB.deleteDatabase(app.database).onblocked = resolve;
      });
    });
    const tab = await openTab(IMPATIENT);
    assert.equal(await tab.call("version"), "v1");
    assert.ok((await tab.call("stats")).storeFaults > 0);
    await blocker.page.evaluate(() => stubborn.close());
    await assertRecovers(tab, server);
  });

  test("the connection is closed underneath the store", async (t) => {
    const { server, openTab } = await setUp(t);
    const tab = await openTab({ recheckMs: 0 });
    await tab.call("version");
    await tab.page.evaluate(() => {
      const { transaction } = IDBDatabase.prototype;
      app.patch(IDBDatabase.prototype, "transaction", function (...input) {
        app.mend();
        this.close();
        return transaction.apply(this, input);
      });
    });
    assert.equal(await tab.call("version"), "v1");
    assert.equal(server.requests, 1);
    assert.equal((await tab.call("stats")).storeFaults, 0);
  });

  test("a transaction aborts after its last put has succeeded", async (t) => {
    const { server, openTab } = await setUp(t);
    const tab = await openTab();
    await tab.call("version");
    const before = await tab.call("rows");
    await tab.page.evaluate(() => {
      const { put } = IDBObjectStore.prototype;
      app.patch(IDBObjectStore.prototype, "put", function (...input) {
        const request = put.apply(this, input);
        if (this.name === "total") request.onsuccess = () => this.transaction.abort();
        return request;
      });
    });
    assert.equal(await tab.call("read", "file:///a"), 1);
    assert.ok((await tab.call("stats")).storeFaults > 0);
    assert.deepEqual(await tab.call("rows"), before);
    await tab.call("mend");
    await assertRecovers(tab, server);
  });

  test("another tab deletes the database during a fetch", async (t) => {
    const { server, loadTab, openTab } = await setUp(t);
    const [tab, other] = [await openTab({ recheckMs: 0 }), await loadTab()];
    await tab.call("version");
    const release = server.holdNext();
    const reading = tab.call("read", "file:///a");
    await until(() => server.requests === 2);
    await other.call("deleteDatabase");
    release();
    assert.equal(await reading, 1);
    server.version = "v2";
    assert.equal(await tab.call("version"), "v2", "what the store cannot confirm is a miss");
    await assertRecovers(tab, server);
  });

  test("other code has overwritten the rows", async (t) => {
    const { server, openTab } = await setUp(t);
    const tab = await openTab();
    for (const junk of [null, [], [8e15, "text"]]) {
      await tab.call("version");
      await tab.page.evaluate(async (junk) => {
        const database = await app.settled(indexedDB.open(app.database));
        const table = database.transaction("values", "readwrite").objectStore("values");
        const keys = await app.settled(table.getAllKeys());
        await Promise.all(keys.map((key) => app.settled(table.put(junk, key))));
        database.close();
      }, junk);
      server.version = JSON.stringify(junk);
      await tab.call("open");
      assert.equal(await tab.call("version"), server.version);
    }
    await assertRecovers(tab, server);
  });
}
