// Races of a request that the transport sends again after a 401. The simulation rarely reaches them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore } from "mcp-cache";
import { deferred } from "../support/deferred.js";
import { http, setUp } from "./setup.js";

/** A transport whose token the server refuses once it has `expired`, and which then gets a new one. */
function expiring(server, expired) {
  let token = "old";
  server.intercept = ({ headers }) =>
    expired() &&
    headers.get("authorization") === "Bearer old" &&
    new Response(null, { status: 401 });
  const onUnauthorized = async () => {
    token = "new";
  };
  return () => http(server, { authProvider: { token: () => token, onUnauthorized } });
}

test("a resent list that another cache's logout overtook is not shown", async (t) => {
  const { server, cache, openCache, connect } = await setUp(t, {}, { store: memoryStore() });
  const other = await openCache();
  let walks = 0;
  const client = await connect({}, expiring(server, () => walks > 0)());
  // An outdated list is delivered only if the walk before it was outdated too.
  server.handlers["tools/list"] = async (_, { answer }) => {
    await (walks++ === 0 ? cache.invalidate({ namespace: "server" }) : other.clear());
    return answer();
  };
  await client.listTools();
  assert.equal(walks, 2);
  assert.equal(await client.endpoint.peek(), undefined);
});

test("a public list that was resent for a private caller ends with a notification", async (t) => {
  const hints = { ttlMs: 60_000, cacheScope: "public" };
  const store = memoryStore();
  const { server, connect } = await setUp(t, { hints }, { store, storeTimeoutMs: 60_000 });
  let hasExpired = false;
  const transport = expiring(server, () => hasExpired);
  const leader = await connect({}, transport());
  const sharer = await connect({ sharePublic: true }, transport());
  const bob = await connect({ sharePublic: true, partition: "bob" });
  hasExpired = true;
  const [add, claiming] = [store.add.bind(store), deferred()];
  store.add = (rows) => claiming.promise.then(() => add(rows));
  const leaving = new AbortController();
  const left = assert.rejects(leader.listTools(undefined, { signal: leaving.signal }));
  await new Promise(setImmediate);
  const joined = sharer.listTools();
  await new Promise(setImmediate);
  leaving.abort();
  claiming.resolve();
  await Promise.all([left, joined]);
  const sent = server.count("tools/list");
  await bob.listTools();
  assert.equal(server.count("tools/list"), sent);
  await bob.endpoint.notify({ method: "notifications/tools/list_changed" });
  await bob.listTools();
  assert.equal(server.count("tools/list"), sent + 1);
});
