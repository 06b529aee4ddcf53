import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore } from "mcp-cache";
import { listOf, setUp, TOOLS_CHANGED, tool, turn, withTools } from "./harness.js";

test("a subscriber hears each change of state once, until it leaves", async () => {
  let time = 0;
  const { endpoint } = await withTools([tool("a")], {
    cache: { now: () => time, store: memoryStore() },
  });
  const { subscribe, state } = endpoint;
  const heard = [];
  const leave = subscribe(() => heard.push(state()));
  await endpoint.catalog();
  // A routine recheck with the store is no change.
  time = 5000;
  await endpoint.catalog();
  await endpoint.notify(TOOLS_CHANGED);
  await endpoint.catalog();
  await endpoint.rotate("bob");
  leave();
  await endpoint.catalog();
  assert.deepEqual(heard, ["fetching", "fresh", "invalidated", "fetching", "fresh", "empty"]);
});

test("another endpoint's work on the same catalog counts", async () => {
  const { endpoint, endpointWith } = await withTools([]);
  const heard = [];
  endpoint.subscribe((state) => heard.push(state));
  await endpointWith({ partition: "bob" }).catalog();
  assert.deepEqual(heard, []);
  await endpointWith().catalog();
  assert.deepEqual(heard, ["fetching", "fresh"]);
});

test("state follows a synchronous credential, and does not call an asynchronous one each time", async () => {
  let token = "first";
  const { endpoint, endpointWith } = await withTools([], { credential: () => token });
  await endpoint.catalog();
  token = "second";
  assert.equal(endpoint.state(), "empty");

  let reads = 0;
  const patient = endpointWith({ credential: async () => ++reads && "first" });
  const heard = [];
  patient.subscribe((state) => heard.push(state));
  await turn();
  assert.deepEqual(
    [heard, patient.state(), patient.state(), reads],
    [["fresh"], "fresh", "fresh", 1],
  );
});

test("a listener that throws costs no caller its result", async (context) => {
  const logged = context.mock.method(console, "error", () => {});
  const fail = () => assert.fail("listener");
  const { endpoint } = await setUp(() => listOf([tool("a")]), { cache: { onReceipt: fail } });
  endpoint.subscribe(fail);
  assert.equal((await endpoint.catalog()).tools.length, 1);
  assert.equal(logged.mock.callCount(), 3);
});
