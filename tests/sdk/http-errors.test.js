import assert from "node:assert/strict";
import { test } from "node:test";
import { setUp } from "./setup.js";

/** Answers `method` with a JSON-RPC error that the SDK reports as an HTTP error. */
function failWith(server, method, code) {
  server.intercept = (_, message) =>
    message?.method === method &&
    Response.json(
      { jsonrpc: "2.0", id: message.id, error: { code, message: "no" } },
      { status: 404 },
    );
}

test("a tool call's error inside an HTTP error invalidates the tool list", async (t) => {
  const { server, connect } = await setUp(t);
  const client = await connect();
  for (const code of [-32601, -32602, -32020]) {
    for (const fenced of [false, true]) {
      const { digest } = await client.endpoint.catalog();
      failWith(server, "tools/call", code);
      await assert.rejects(client.callTool({ name: "echo" }, fenced ? { digest } : {}), {
        status: 404,
      });
      assert.equal(client.endpoint.state(), "invalidated");
    }
  }
});

test("a cursor's error inside an HTTP error invalidates its list", async (t) => {
  const { server, connect } = await setUp(t);
  const client = await connect();
  await client.listTools();
  failWith(server, "tools/list", -32602);
  await assert.rejects(client.listTools({ cursor: "gone" }), { status: 404 });
  assert.equal(client.endpoint.state(), "invalidated");
});
