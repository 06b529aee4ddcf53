import assert from "node:assert/strict";
import { test } from "node:test";
import { post, UPSTREAM } from "../http/setup.js";
import { startWorkerd } from "../support/workerd.js";

test("1,000 tenants at once never see each other's data, from the server or the store", async (t) => {
  const gateways = ["a", "b"].map((name) => ({
    name,
    entry: new URL("gateway.worker.js", import.meta.url),
    bindings: { UPSTREAM, CACHE: { storeTimeoutMs: 60_000, takeoverMs: 60_000 } },
    durableObjects: { STORE: { className: "McpCacheObject", scriptName: "a", useSQLite: true } },
    outboundService: "crowd",
  }));
  const entry = new URL("crowd.worker.js", import.meta.url);
  const crowd = { name: "crowd", entry, serviceBindings: { a: "a", b: "b" } };
  const workerd = await startWorkerd([crowd, ...gateways]);
  t.after(() => workerd.dispose());

  const users = Array.from({ length: 1000 }, (_, index) => `tenant${index}`);
  const requests = users.map((id) =>
    post("tools/list", {}, { id, headers: { authorization: id } }),
  );
  for (const through of ["a", "b"]) {
    const init = { method: "POST", body: JSON.stringify({ through, requests }) };
    const response = await workerd.dispatchFetch("http://crowd/", init);
    const { replies, upstreamRequests } = await response.json();
    assert.deepEqual(
      replies.map(({ id, result }) => [id, result.owner]),
      users.map((id) => [id, id]),
    );
    assert.equal(upstreamRequests, users.length);
  }
});
