import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { Inspector, useInspector } from "./inspector.js";

const CONNECT = ["server/discover", "subscriptions/listen"];
const TOOLS = Array(3).fill("tools/list");
const RESOURCES = ["resources/list", "resources/read", "resources/read"];
const all = (outcome) => Array(4).fill(outcome);

describe("the inspector on the demo server", () => {
  const open = useInspector();

  it("fetches on first load, and sends nothing after a reload", async (t) => {
    const ui = await open(t);
    assert.deepEqual(ui.sent.splice(0), [...CONNECT, ...TOOLS, ...RESOURCES]);
    assert.deepEqual(await ui.outcomes(), all("miss server"));
    assert.match(await ui.text("#tools .outcome"), /\d m?s$/);
    assert.deepEqual([await ui.state(), await ui.text("#listener")], ["fresh", "healthy"]);
    assert.match(await ui.text("#lifetime"), /^(9|10) min/);
    const content = () => ui.texts("#digest, #tools summary, #resources pre");
    const first = await content();
    assert.match(first.join(), /^v1:[0-9a-f]{64},search_issues.*"user":"alice"/);

    await Promise.all([ui.page.waitForNavigation(), ui.click("Reload the page")]);
    await ui.idle();
    assert.deepEqual(await ui.outcomes(), all("hit IndexedDB"));
    assert.deepEqual(await content(), first);
    assert.deepEqual(await ui.texts("#listener, #saved"), ["off", "6"]);
    assert.notEqual(await ui.text("#time-saved"), "0 ms");
    assert.deepEqual(ui.sent, []);

    assert.deepEqual(await ui.press("Start the listener"), CONNECT);
    assert.equal(await ui.text("#listener"), "healthy");
  });

  it("looks up in each mode, and explains each decision", async (t) => {
    const ui = await open(t);
    assert.deepEqual(await ui.press("Look up again"), []);
    assert.deepEqual(await ui.outcomes(), all("hit memory"));
    assert.match(await ui.text("#timeline li:first-child"), /^hit.*Memory held a fresh result/);
    for (const label of ["Refresh", "Bypass"]) {
      assert.deepEqual(await ui.press(label), [...TOOLS, ...RESOURCES]);
      assert.deepEqual(await ui.outcomes(), all(`${label.toLowerCase()} server`));
    }
    assert.deepEqual(await ui.press("Read tracker://me"), []);
    assert.equal((await ui.outcomes()).at(-1), "hit memory");
  });

  it("follows changes, and fences a call across one", async (t) => {
    const ui = await open(t);
    const digests = new Set([await ui.text("#digest")]);
    await ui.press("Change a tool");
    assert.equal(await ui.state(), "invalidated");
    assert.deepEqual(await ui.press("Look up again"), TOOLS);
    digests.add(await ui.text("#digest"));

    assert.equal((await ui.press("Change it between pages")).length, 2 + TOOLS.length);
    assert.match(await ui.text("#timeline"), /restarted/);
    digests.add(await ui.text("#digest"));

    assert.deepEqual(await ui.press("Plan and call"), ["tools/call"]);
    assert.match(await ui.text("#notice"), /Ran search_issues for alice/);
    assert.deepEqual(await ui.press("Plan, change, then call"), TOOLS);
    assert.match(await ui.text("#notice"), /catalog-changed.*changed: search_issues/);
    const maximum = async (side) => Number(/"maximum": (\d+)/.exec(await ui.text(side))[1]);
    assert.equal(await maximum("ins"), (await maximum("del")) + 10);
    assert.equal(digests.add(await ui.text("#digest")).size, 4);
  });

  it("shortens the lifetime when the listener drops, until the catalog is stale", async (t) => {
    const ui = await open(t);
    await ui.press("Drop the listener");
    assert.equal(await ui.text("#listener"), "dropped");
    await ui.shows("#lifetime", /^(\d+|1 min 0) s$/);
    await ui.press("Change a tool");
    assert.match(await ui.text("#notice"), /unheard/);
    assert.equal(await ui.state(), "fresh");

    await ui.page.evaluate(() => {
      const now = performance.now.bind(performance);
      performance.now = () => now() + 61_000;
    });
    await ui.shows(".node.lit", /stale/);
    assert.deepEqual(await ui.press("Start the listener"), ["subscriptions/listen"]);
    await ui.press("Look up again");
    assert.match(await ui.text("#timeline"), /lived through a gap/);
  });

  it("keeps users and grants apart, and leaves nothing after a logout", async (t) => {
    const ui = await open(t);
    const has = async (...names) => {
      const tools = await ui.tools();
      return names.map((name) => tools.includes(name));
    };
    await ui.press("Switch user");
    assert.deepEqual(await ui.outcomes(), all("miss server"));
    assert.deepEqual(await has("plan_release", "page_on_call"), [false, true]);
    await ui.press("Drop a grant");
    assert.deepEqual(await has("create_issue", "get_issue"), [false, true]);
    await ui.press("Restore the grant");
    assert.deepEqual(await has("create_issue"), [true]);

    assert.deepEqual(await ui.press("Log out"), []);
    assert.deepEqual([await ui.state(), await ui.outcomes()], ["empty", []]);
    await ui.page.reload();
    await ui.idle();
    assert.deepEqual(await ui.tools(), []);
    await ui.press("Log in");
    assert.deepEqual(await ui.outcomes(), all("miss server"));
  });

  it("keeps a second tab in step, with no request from it", async (t) => {
    const ui = await open(t);
    await ui.press("Open a second tab");
    const target = await ui.page
      .browserContext()
      .waitForTarget((other) => other !== ui.page.target() && other.url() === ui.page.url());
    const second = new Inspector(await target.page());
    await second.idle();
    assert.deepEqual(await second.outcomes(), all("hit IndexedDB"));

    await ui.page.bringToFront();
    await ui.press("Change a tool");
    await second.shows(".node.lit", /invalidated/);
    await ui.press("Look up again");
    await second.page.bringToFront();
    await second.shows("#notice", /tools have changed/);
    await second.press("Look up again");
    assert.equal(await second.text("#digest"), await ui.text("#digest"));

    await ui.page.bringToFront();
    await ui.press("Log out");
    await second.shows("#user", /nobody/);
    assert.deepEqual(await second.tools(), []);
    assert.match(await second.text("#saved + dd"), /^0 requests sent/);
  });

  it("works by keyboard, in the dark and on a phone", async (t) => {
    const ui = await open(t);
    const { page } = ui;
    await page.setViewport({ width: 320, height: 640 });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);

    const backgrounds = new Set();
    for (const value of ["light", "dark"]) {
      await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    }
    assert.equal(backgrounds.size, 2);

    for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await page.waitForSelector("dialog #url:focus");
    for (const key of ["Escape", "Tab", "Enter"]) await page.keyboard.press(key);
    await ui.shows("#notice", /Served from memory/);

    await page.type("::-p-aria(Search tools)", "sla");
    await ui.shows("#tools summary code", /^getSLAReport$/);
    for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
    await ui.shows("#tools pre", /"inputSchema"/);
  });
});
