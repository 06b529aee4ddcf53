import assert from "node:assert/strict";
import { it } from "node:test";
import { until } from "../../support/until.js";

export function layout(site) {
  it("works by keyboard, in the dark and on a phone", async (t) => {
    const ui = await site.open(t);
    const { page } = ui;
    for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await page.waitForSelector("dialog #url:focus");
    for (const key of ["Escape", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await ui.shows("#notice", /came from the cache/);
    // In one piece, as "sl" finds the same tool and its list is then replaced.
    await page.focus("#tools input");
    await page.keyboard.sendCharacter("sla");
    await ui.shows("#tools summary code", /^getSLAReport$/);
    for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
    await ui.shows("#tools pre", /"inputSchema"/);

    const backgrounds = new Set();
    for (const value of ["light", "dark"]) {
      await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    }
    assert.equal(backgrounds.size, 2);

    await page.setViewport({ width: 320, height: 640 });
    await page.evaluate(() => scrollTo(0, 0));
    await ui.press("Plan, change, then call");
    await until(async () => (await ui.isInView("#notice")) && ui.isInView("#approvals .diff"));
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
    await ui.press("Log out");
    await until(() => ui.isInView("#notice"));
  });
}
