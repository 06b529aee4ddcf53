import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { storeContract } from "mcp-cache/testing";

const isRecord = ({ key }) => key.split("/")[2].startsWith("r");

/** What IndexedDB holds, and for how long. */
export function storageTests(setUp) {
  test("the store contract", async (t) => {
    const tab = await (await setUp(t)).openTab();
    for (const { name } of storeContract(() => assert.fail("the cases run in the page"))) {
      await t.test(name, () => tab.call("contractCase", name));
    }
  });

  test("after a reload, results come from IndexedDB with no request", async (t) => {
    const { server, database, openTab } = await setUp(t);
    const tab = await openTab();
    const use = async () => [await tab.call("version"), await tab.call("read", "file:///a")];
    assert.deepEqual(await use(), ["v1", 1]);
    await tab.page.reload();
    await tab.call("reset", database);
    await tab.call("open");
    assert.deepEqual(await use(), ["v1", 1]);
    assert.equal(server.requests, 2);
  });

  test("after logout no row of that partition is left, and others keep theirs", async (t) => {
    const { openTab } = await setUp(t);
    const tab = await openTab({ partition: "bob" });
    await tab.call("version");
    const isOwned = ({ key }) => !["all", "public"].includes(key.split("/")[1]);
    const bobs = (await tab.call("rows")).filter(isOwned);
    assert.ok(bobs.some(isRecord));

    await tab.call("open", { partition: "alice" });
    await tab.call("version");
    await tab.call("read", "file:///a");
    assert.ok((await tab.call("rows")).filter(isOwned).length > bobs.length);
    await tab.call("logOut");
    assert.deepEqual((await tab.call("rows")).filter(isOwned), bobs);
    await tab.call("clear");
    assert.deepEqual(await tab.call("rows"), []);
  });

  test("ordinary use sweeps expired records", async (t) => {
    const tab = await (await setUp(t)).openTab();
    const ttlMs = 200;
    // The cache's clock stands still, so the record is written however slow the machine is.
    await tab.page.evaluate(() => app.open({ now: () => 1 }));
    await tab.call("read", "file:///brief", { ttlMs });
    const [brief] = (await tab.call("rows")).filter(isRecord);
    await sleep(ttlMs + 20);
    await tab.call("read", "file:///other");
    const records = (await tab.call("rows")).filter(isRecord);
    assert.equal(records.length, 1);
    assert.notEqual(records[0].key, brief.key);
  });

  test("two tabs together stay under the byte cap, and keep the latest result", async (t) => {
    const { server, openTab } = await setUp(t);
    const options = { storeBytes: 100_000 };
    const tabs = [await openTab(options), await openTab(options)];
    const read = (n) => tabs[n % 2].call("read", `file:///${n}`, { length: 20_000 });
    for (let n = 0; n < 10; n++) await read(n);
    const bytes = (await tabs[0].call("rows")).reduce((sum, { length }) => sum + length, 0);
    assert.ok(bytes > 40_000 && bytes <= options.storeBytes, `${bytes} bytes`);

    await tabs[1].call("open", options);
    await read(9);
    assert.equal(server.requests, 10);
  });
}
