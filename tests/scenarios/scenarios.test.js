import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { describe, test } from "node:test";
import { replay } from "mcp-cache/replay";
import { filesIn, root } from "../../scripts/lib/paths.js";

/** What callers and the server can see. */
const behaviourOf = ({ transitions }) =>
  transitions.map(({ decisions, receipts, stats, ...visible }) => visible);

const problemsOf = ({ failures, transitions }) =>
  failures.map(({ path, message }) => {
    const [, index, ...field] = path;
    return `step ${index + 1} (${transitions[index].event}), ${field.join(".")}: ${message}`;
  });

for (const file of filesIn("tests/scenarios").filter((file) => file.endsWith(".json"))) {
  describe(basename(file), { concurrency: true }, () => {
    for (const script of JSON.parse(readFileSync(resolve(root, file), "utf8"))) {
      test(script.name, async () => {
        // With nobody listening for receipts, hits take a path of their own.
        const quiet = { ...script, options: { ...script.options, receipts: false } };
        const [[trace], [again], [unheard]] = await Promise.all(
          [script, script, quiet].map(replay),
        );
        assert.deepEqual(problemsOf(trace), []);
        assert.deepEqual(again, trace);
        assert.deepEqual(behaviourOf(unheard), behaviourOf(trace));
      });
    }
  });
}
