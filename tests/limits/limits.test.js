import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { TRIALS } from "./trials.js";

const runner = fileURLToPath(new URL("run.js", import.meta.url));

// Each trial has a process of its own, which dies if its heap passes the cap.
for (const name of Object.keys(TRIALS)) {
  test(`${name}, and the cache works afterwards`, async () => {
    const { stdout } = await promisify(execFile)(process.execPath, [
      "--expose-gc",
      "--max-old-space-size=128",
      runner,
      name,
    ]);
    assert.equal(stdout, "done");
  });
}
