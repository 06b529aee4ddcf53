import assert from "node:assert/strict";
import { test } from "node:test";
import { startWorkerd } from "../support/workerd.js";

/**
 * How many users each host serves before memory is measured. A closed endpoint is freed at once,
 * and the gateway keeps 1,024. The others are freed once the cache's pool of 12,000 is full.
 */
const WARM_UPS = { closed: 500, gateway: 1500, cachedFetch: 13_000, dropped: 500 };
const USERS = 2000;

test("endpoints do not leak in a Worker that never runs a finaliser", async (t) => {
  const entry = new URL("endpoints.worker.js", import.meta.url);
  const workerd = await startWorkerd({ entry, compatibilityDate: "2025-04-01" });
  t.after(() => workerd.dispose());
  const serve = async (host, users) => {
    const body = JSON.stringify({ host, users });
    return (await workerd.dispatchFetch("http://worker/", { method: "POST", body })).json();
  };
  for (const [host, warmUp] of Object.entries(WARM_UPS)) {
    await t.test(host, async () => {
      const sizes = [];
      for (const users of [warmUp, USERS, USERS]) {
        const { bytes, finalises } = await serve(host, users);
        assert.equal(finalises, false);
        sizes.push(bytes);
      }
      // Memory grows in large steps, and a table may take its last one late. A leak takes more.
      const growth = Math.min(sizes[1] - sizes[0], sizes[2] - sizes[1]);
      assert.ok(growth < 100 * USERS, `its sizes were ${sizes} bytes`);
    });
  }
});
