import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import canonicalize from "canonicalize";
import { listOf, setUp, tool, withTools } from "./harness.js";

const sha256 = (data) => createHash("sha256").update(data).digest();
const hashOf = (item) => sha256(canonicalize(item));

/** The documented digest, on an independent implementation of RFC 8785. */
function expectedDigest(items) {
  const hashes = items.map(hashOf).sort(Buffer.compare);
  return `v1:${sha256(Buffer.concat([Buffer.from("mcp-cache/list/v1"), ...hashes])).toString("hex")}`;
}

const KEYS = [
  "",
  "a",
  "A",
  "a b",
  "a!",
  "10",
  "9",
  "é",
  "€",
  "\ufb33",
  "😀",
  "\uffff",
  "\n",
  '"',
  "\\",
  "\u0001",
  "\u007f",
  "__proto__",
];
const SCALARS = [
  null,
  true,
  0,
  -0,
  1e21,
  1e-7,
  0.1 + 0.2,
  5e-324,
  2 ** 53 - 1,
  1 - 2 ** 53,
  2 ** 64,
  ...KEYS,
  "</script>\u2028",
];

function generator(seed) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const pick = (from) => from[below(from.length)];
  const many = (make) => Array.from({ length: below(7) }, make);
  const value = (depth) => {
    const kind = below(depth > 3 ? 1 : 3);
    if (kind === 0) return pick(SCALARS);
    if (kind === 1) return many(() => value(depth + 1));
    return Object.fromEntries(many(() => [pick(KEYS) + pick(KEYS), value(depth + 1)]));
  };
  return () => many((_, index) => ({ schema: value(0), name: `tool ${index}`, extra: value(1) }));
}

test("digests agree with an independent RFC 8785 implementation", async () => {
  const nextTools = generator(8785);
  let tools;
  const { endpoint } = await setUp(() => ({ tools }));
  for (let round = 0; round < 300; round++) {
    tools = nextTools();
    const catalog = await endpoint.catalog();
    assert.equal(catalog.digest, expectedDigest(tools), JSON.stringify(tools));
    for (const each of tools)
      assert.equal(catalog.digestOf(each.name), `v1:${hashOf(each).toString("hex")}`);
  }
});

test("digestFields covers those fields and the name", async () => {
  const tools = [tool("a", { description: "one", title: "A" }), "odd item"];
  const { endpoint } = await withTools(tools, { digestFields: ["title", "absent"] });
  assert.equal(
    (await endpoint.catalog()).digest,
    expectedDigest([{ name: "a", title: "A" }, "odd item"]),
  );
});

test("a reshuffled refetch keeps the very same tools, and any real change does not", async () => {
  let tools = [tool("a", { description: "one" }), tool("b")];
  const { endpoint } = await setUp(() => listOf(tools), { digestFields: ["inputSchema"] });
  const first = await endpoint.catalog();
  tools = [tool("b"), { description: "one", ...tool("a") }];
  const reshuffled = await endpoint.catalog({ mode: "refresh" });
  assert.equal(reshuffled.tools, first.tools);
  assert.equal(reshuffled.digestOf("a"), first.digestOf("a"));

  tools = [tool("b"), tool("a", { description: "two" })];
  const reworded = await endpoint.catalog({ mode: "refresh" });
  assert.equal(reworded.digest, first.digest);
  assert.deepEqual(reworded.tools, tools);
});

test("a refetch that differs in any way from the last list is seen to", async () => {
  const schema = () => JSON.parse('{"a":[1,{}],"b":null}');
  const changes = [
    (inputSchema) => inputSchema.a.push(1),
    (inputSchema) => inputSchema.a.fill("1", 0, 1),
    (inputSchema) => inputSchema.a.fill([], 1),
    (inputSchema) => inputSchema.a.fill(new Date(0), 1),
    (inputSchema) => Object.assign(inputSchema, { b: undefined }),
    (inputSchema) => Object.assign(inputSchema, { c: null }),
    (inputSchema) => delete inputSchema.b,
    (inputSchema) =>
      delete inputSchema.b &&
      Object.defineProperty(inputSchema, "__proto__", { value: {}, enumerable: true }),
  ];
  let tools;
  const { endpoint } = await setUp(() => ({ tools }));
  for (const change of changes) {
    tools = [tool("a", { inputSchema: schema() })];
    const [first, again] = [await endpoint.catalog(), await endpoint.catalog()];
    assert.deepEqual(
      [again.digest, again.digestOf("a")],
      [expectedDigest(tools), first.digestOf("a")],
    );
    change(tools[0].inputSchema);
    assert.equal(
      (await endpoint.catalog()).digest,
      expectedDigest(JSON.parse(JSON.stringify(tools))),
      String(change),
    );
  }
});

test("digestOf knows no name that is missing or ambiguous, and outlives the cache", async () => {
  const twice = [tool("same"), tool("same"), tool("clash"), tool("clash", { title: "Other" })];
  const { cache, endpoint } = await withTools([
    ...twice,
    null,
    { name: 7 },
    tool("\ud800"),
    tool("\ud801"),
  ]);
  const catalog = await endpoint.catalog();
  await cache.close();
  assert.equal(catalog.digestOf("same"), `v1:${hashOf(tool("same")).toString("hex")}`);
  assert.notEqual(catalog.digestOf("\ud800"), catalog.digestOf("\ud801"));
  for (const name of ["clash", "missing", "constructor", undefined, 7])
    assert.equal(catalog.digestOf(name), undefined);
});
