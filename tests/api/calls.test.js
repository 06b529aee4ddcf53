import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { execFileSync } from "node:child_process";
import { getEventListeners } from "node:events";
import { test } from "node:test";
import { memoryStore } from "mcp-cache";
import { deferred } from "../support/deferred.js";
import { listOf, setUp, TOOLS_CHANGED, tool, turn } from "./harness.js";

const never = () => new Promise(() => {});

test("an abort fails its caller with the signal's reason, even if send pays no heed", async () => {
  const { endpoint, endpointWith, sent } = await setUp(never);
  const calls = [
    (signal) => endpoint.catalog({ signal }),
    (signal) => endpoint.request("ping", {}, { signal }),
    (signal) => endpoint.callTool({ name: "a" }, { digest: "", signal }),
    (signal) => endpointWith({ credential: never }).catalog({ signal }),
  ];
  for (const call of calls) {
    const controller = new AbortController();
    const pending = call(controller.signal);
    await turn();
    controller.abort("enough");
    await assert.rejects(pending, (reason) => reason === "enough");
    await assert.rejects(call(controller.signal), (reason) => reason === "enough");
  }
  await turn();
  assert.deepEqual(
    sent.map(({ signal }) => signal.aborted),
    [true, true, true],
  );
});

test("a long-lived signal collects no listeners", async () => {
  const { endpoint } = await setUp(() => listOf([tool("a")]), { credential: async () => "token" });
  const { signal } = new AbortController();
  const { digest } = await endpoint.catalog({ signal });
  await endpoint.callTool({ name: "a" }, { digest, signal });
  await endpoint.request("ping", {}, { signal });
  await turn();
  assert.deepEqual(getEventListeners(signal, "abort"), []);
});

test("a DOMException is not taken for a JSON-RPC error about the cursor", async () => {
  const timeout = new DOMException("slow", "TimeoutError");
  const { endpoint, sent } = await setUp((_, params) =>
    params?.cursor ? Promise.reject(timeout) : listOf([], { nextCursor: "2" }),
  );
  await assert.rejects(endpoint.catalog(), timeout);
  assert.equal(sent.length, 2);
});

test("send and credential run in their own caller's async context", async () => {
  const user = new AsyncLocalStorage();
  const gate = deferred();
  const { endpoint, sent } = await setUp(
    async () => {
      await gate.promise;
      return listOf([tool(user.getStore())]);
    },
    { credential: () => user.getStore(), cache: { store: memoryStore() } },
  );
  const namesFor = (name) =>
    user.run(name, async () => (await endpoint.catalog()).tools.map((each) => each.name));
  const pending = Promise.all(["a", "b", "a"].map(namesFor));
  gate.resolve();
  assert.deepEqual(await pending, [["a"], ["b"], ["a"]]);
  assert.deepEqual([await namesFor("b"), await namesFor("a")], [["b"], ["a"]]);
  assert.equal(sent.length, 2);
});

test("a call that waits for its credential across a rotate is rejected", async () => {
  const token = deferred();
  const { endpoint, sent } = await setUp(() => listOf([]), { credential: () => token.promise });
  const pending = endpoint.catalog();
  await endpoint.rotate("bob");
  token.resolve("alice's token");
  await assert.rejects(pending, { code: "authority-changed" });
  assert.deepEqual(sent, []);
});

test("so is one that waits across a clear, if the clear covers it", async () => {
  const token = deferred();
  const { cache, endpoint, endpointWith } = await setUp(() => listOf([]), {
    credential: () => token.promise,
  });
  const [covered, spared] = [endpoint.catalog(), endpointWith({ partition: "bob" }).catalog()];
  await cache.clear({ partition: "alice" });
  token.resolve("token");
  await assert.rejects(covered, { code: "authority-changed" });
  assert.deepEqual((await spared).tools, []);
});

test("the send of a fenced call may sign out or abort", async () => {
  const controller = new AbortController();
  let during;
  const answer = (method) => (method === "tools/list" ? listOf([tool("a")]) : during());
  const { endpoint } = await setUp(answer, { cache: { store: memoryStore() } });
  const { digest } = await endpoint.catalog();
  during = () => controller.abort("enough");
  await assert.rejects(
    endpoint.callTool({ name: "a" }, { digest, signal: controller.signal }),
    (reason) => reason === "enough",
  );

  let signedOut;
  during = () => {
    signedOut = endpoint.rotate(null);
    return never();
  };
  await assert.rejects(endpoint.callTool({ name: "a" }, { digest }), { code: "authority-changed" });
  await signedOut;
});

test("a caller that aborts just as the fetch fails leaves no rejection unhandled", async () => {
  const controller = new AbortController();
  const { endpoint } = await setUp(() => Promise.reject(new Error("down")));
  endpoint.subscribe((state) => state !== "fetching" && controller.abort("enough"));
  const outcomes = await Promise.allSettled([
    endpoint.catalog(),
    endpoint.catalog({ signal: controller.signal }),
  ]);
  assert.deepEqual(
    outcomes.map(({ reason }) => String(reason)),
    ["Error: down", "enough"],
  );
  await turn();
});

test("a credential that fails after the reply fails the call, and nothing is kept", async () => {
  const failure = new Error("signed out");
  let broken = false;
  const credential = () => (broken ? Promise.reject(failure) : "token");
  const { cache, endpoint } = await setUp(
    () => {
      broken = true;
      return listOf([]);
    },
    { credential },
  );
  await assert.rejects(endpoint.catalog(), failure);
  assert.equal(cache.stats().entries, 0);
});

test("send may call back into the endpoint", async () => {
  const { endpoint, sent } = await setUp(() => {
    if (sent.length === 1) void endpoint.notify(TOOLS_CHANGED);
    return listOf([tool(`v${sent.length}`)]);
  });
  assert.equal((await endpoint.catalog()).tools[0].name, "v2");
});

test("notify takes anything, and never rejects", async () => {
  const { endpoint, sent } = await setUp(() => listOf([]));
  await endpoint.catalog();
  for (const junk of [
    undefined,
    null,
    3,
    {},
    { method: 4 },
    { method: "notifications/resources/updated", params: 1 },
  ]) {
    assert.equal(await endpoint.notify(junk), undefined);
  }
  await endpoint.catalog();
  assert.equal(sent.length, 1);
});

test("close rejects calls in flight and later ones, and keeps what was written", async () => {
  const store = memoryStore();
  const answer = (method) => (method === "tools/list" ? listOf([]) : never());
  const { cache, endpoint, sent } = await setUp(answer, { cache: { store } });
  await endpoint.catalog();
  const pending = assert.rejects(endpoint.request("server/discover"), {
    code: "authority-changed",
    message: /closed/,
  });
  await turn();
  await cache.close();
  await pending;
  await assert.rejects(endpoint.catalog(), { message: /closed/ });
  assert.ok(sent.at(-1).signal.aborted);
  assert.deepEqual([cache.stats().entries, cache.stats().bytes], [0, 0]);

  const reopened = await setUp(answer, { cache: { store } });
  await reopened.endpoint.catalog();
  assert.deepEqual(reopened.sent, []);
});

test("a cache that is never closed does not keep the process alive", () => {
  const program = `import { McpCache, memoryStore } from "mcp-cache";
    const cache = await McpCache.open({ store: memoryStore(), takeoverMs: 1e9, storeTimeoutMs: 1e9 });
    const endpoint = cache.endpoint({ namespace: "n", partition: "p", send: () => ({ tools: [], ttlMs: 1e9 }) });
    endpoint.subscribe(() => {});
    await Promise.all([endpoint.catalog(), endpoint.catalog()]);
    console.log(endpoint.state());`;
  const output = execFileSync(process.execPath, ["--input-type=module", "--eval", program], {
    timeout: 60_000,
  });
  assert.equal(String(output).trim(), "fresh");
});

test("unless now is given, an entry ages while the wall clock stands still", async (context) => {
  context.mock.method(Date, "now", () => 1_000_000);
  let steady = 0;
  context.mock.method(performance, "now", () => steady);
  const { endpoint, sent } = await setUp(() => listOf([], { ttlMs: 100 }), {
    cache: { store: memoryStore() },
  });
  await endpoint.catalog();
  steady = 99;
  await endpoint.catalog();
  assert.equal(sent.length, 1);
  steady = 100;
  await endpoint.catalog();
  assert.equal(sent.length, 2);
});
