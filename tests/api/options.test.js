import assert from "node:assert/strict";
import { test } from "node:test";
import { McpCache, McpCacheError } from "mcp-cache";
import { McpCache as SlimCache } from "mcp-cache/slim";
import { listOf, setUp } from "./harness.js";

const naming = (option) => (error) => {
  assert.ok(error instanceof McpCacheError, String(error));
  assert.equal(error.code, "invalid-options");
  assert.ok(error.message.includes(option), `"${error.message}" does not name ${option}`);
  return true;
};

test("a wrong cache option is refused by name", async () => {
  const wrong = {
    store: [null, {}, "indexeddb"],
    maxTtlMs: [-1, Number.NaN, "1000", null],
    maxBytes: [0, 1.5, "big"],
    maxPartitions: [0, -3],
    recheckMs: [-1],
    storeTimeoutMs: [0, {}],
    takeoverMs: [0],
    limits: [3, null, { page: 1 }],
    now: [5, () => new Date()],
    salt: [7],
    onReceipt: [true],
    maxTTLms: [1000],
  };
  for (const [option, values] of Object.entries(wrong)) {
    for (const value of values)
      await assert.rejects(McpCache.open({ [option]: value }), naming(option));
  }
  await assert.rejects(McpCache.open({ limits: { pages: 0 } }), naming("limits.pages"));
  await assert.rejects(McpCache.open(null), naming("options"));
  await assert.rejects(SlimCache.open(), naming("wasm"));
});

test("a wrong endpoint option is refused by name", async () => {
  const { endpointWith } = await setUp(() => ({}));
  const circular = {};
  circular.self = circular;
  const wrong = {
    namespace: [undefined, "", 4],
    partition: [undefined, "", null],
    send: [undefined, "rpc"],
    credential: ["token"],
    context: [circular, () => "en", { scopes: new Set(["a"]) }, 1n],
    sharePublic: ["yes", ["tools/call"]],
    fallbackTtlMs: [-1],
    droppedTtlMs: ["soon"],
    keepStaleMs: [Number.NaN],
    verify: [1],
    digestFields: ["name", [1]],
    credentials: [() => "token"],
  };
  for (const [option, values] of Object.entries(wrong)) {
    for (const value of values)
      assert.throws(() => endpointWith({ [option]: value }), naming(option));
  }
});

test("a wrong argument is refused by name, and sends nothing", async () => {
  const { cache, endpoint, endpointWith, sent } = await setUp(() => listOf([]));
  const calls = [
    ["mode", () => endpoint.request("tools/list", {}, { mode: "reload" })],
    ["params", () => endpoint.request("resources/read", "file:///a")],
    ["method", () => endpoint.request(undefined)],
    ["method", () => endpoint.list("resources/read")],
    ["cursor", () => endpoint.catalog({ params: { cursor: "2" } })],
    ["digest", () => endpoint.callTool({ name: "a" })],
    ["name", () => endpoint.callTool({}, { digest: "" })],
    ["partition", () => endpoint.rotate(undefined)],
    ["state", async () => endpoint.setListener("up")],
    ["credential", () => endpointWith({ credential: () => new Map() }).catalog()],
    ["namespace", () => cache.invalidate({})],
    ["method", () => cache.invalidate({ namespace: "server", method: "tools/call" })],
    // Ignoring these would erase everyone's entries.
    ["partition", () => cache.clear({ partition: null })],
    ["user", () => cache.clear({ user: "alice" })],
  ];
  for (const [name, call] of calls) await assert.rejects(call, naming(name));
  assert.deepEqual(sent, []);
});

test("an endless ceiling is allowed", async () => {
  const endless = Number.POSITIVE_INFINITY;
  const { endpoint, sent } = await setUp(() => ({ tools: [] }), {
    cache: { maxTtlMs: endless, maxBytes: endless },
    fallbackTtlMs: endless,
  });
  await endpoint.catalog();
  await endpoint.catalog();
  assert.equal(sent.length, 1);
});

test("derivePartition is blind to the order of grants, and to nothing else", async () => {
  const [cache, other] = [await McpCache.open(), await McpCache.open()];
  const alice = cache.derivePartition({ subject: "alice", grants: ["read", "write"] });
  assert.equal(
    other.derivePartition({ subject: "alice", grants: new Set(["write", "read"]) }),
    alice,
  );
  assert.equal(
    cache.derivePartition({ subject: "alice", grants: ["write", "read", "write"] }),
    alice,
  );
  const principals = [
    { subject: "alice", grants: ["read"] },
    { subject: "alice", grants: ["readwrite"] },
    { subject: "alice", grants: ["read,write"] },
    { subject: "alice", grants: ["read", "write"], tenant: "" },
    { subject: "ali", tenant: "ce" },
    { subject: "alice" },
    { subject: "\ud800" },
    { subject: "\ud801" },
  ];
  const partitions = [alice, ...principals.map((principal) => cache.derivePartition(principal))];
  assert.equal(new Set(partitions).size, partitions.length);
  assert.match(alice, /^[0-9a-f]{64}$/);
  assert.throws(() => cache.derivePartition({ subject: undefined }), naming("subject"));
  assert.throws(
    () => cache.derivePartition({ subject: "alice", grants: "read" }),
    naming("grants"),
  );
  assert.throws(
    () => cache.derivePartition({ subject: "alice", scopes: ["read"] }),
    naming("scopes"),
  );
});
