import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "../../scripts/lib/paths.js";

const read = (file) => readFileSync(join(root, file), "utf8");

test("the manual lists exactly the engine's dispositions and reason codes", () => {
  const types = read("pkg/wasm/generated/core.d.ts");
  const codesOf = (type) => types.match(`export type ${type} = (.*);`)[1].match(/[a-z-]+/g);
  const rows = read("docs/rules.md").split("## Reason codes")[1].match(/^\|.*/gm).slice(2);
  const column = (index) =>
    new Set(rows.flatMap((row) => row.split("|")[index].match(/[a-z-]+/g) ?? []));
  assert.deepEqual(column(1), new Set(codesOf("Disposition")));
  assert.deepEqual(column(2), new Set(codesOf("Reason")));
});
