import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import binaryen from "binaryen";
import { refuseExternrefResults } from "../../scripts/build/module.js";

test("the build names each export that returns an externref, and no other", async () => {
  const module = binaryen.parseText(`(module
    (memory (export "memory") 1)
    (func (export "one") (param externref) (result externref) (local.get 0))
    (func (export "takes") (param externref) (result i32) (i32.const 0))
    (func (export "pair") (param externref) (result i32 externref) (i32.const 0) (local.get 0)))`);
  module.setFeatures(binaryen.Features.ReferenceTypes | binaryen.Features.Multivalue);
  await assert.rejects(refuseExternrefResults(module.emitBinary()), /abort Node: one, pair$/);
});

test("no chunk exports `then`, which would hang a loader that awaits each module", () => {
  const chunks = new URL("../../dist/chunks/", import.meta.url);
  const names = readdirSync(chunks);
  assert.ok(names.length > 0);
  for (const name of names)
    assert.doesNotMatch(
      readFileSync(new URL(name, chunks), "utf8"),
      /^export \{[^}]*\bthen\b/m,
      name,
    );
});
