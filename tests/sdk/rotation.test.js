import assert from "node:assert/strict";
import { test } from "node:test";
import { tool } from "../support/mcp-server.js";
import { http, names, setUp } from "./setup.js";

/** Gives each user a discovery result of their own. Only bob is offered prompts. */
function discoverAs(server, user, before) {
  server.intercept = async (_, message) => {
    if (message?.method !== "server/discover") return undefined;
    const { name } = user;
    await before?.();
    const result = {
      resultType: "complete",
      supportedVersions: ["2026-07-28"],
      capabilities: { experimental: { [name]: {} }, ...(name === "bob" && { prompts: {} }) },
      instructions: `for ${name}`,
      _meta: { "io.modelcontextprotocol/serverInfo": { name, version: "1" } },
    };
    return Response.json({ jsonrpc: "2.0", id: message.id, result });
  };
}

const told = (client) =>
  JSON.stringify([
    client.getInstructions(),
    client.getDiscoverResult(),
    client.getServerVersion(),
    client.getServerCapabilities(),
  ]);

test("a rotation forgets the last user's discovery, and the next list gets the new one's", async (t) => {
  const { server, connect } = await setUp(t);
  const user = { name: "alice" };
  discoverAs(server, user);
  const client = await connect();
  await client.endpoint.rotate("alice");
  assert.equal(client.getInstructions(), "for alice");
  user.name = "bob";
  await client.endpoint.rotate("bob");
  assert.doesNotMatch(told(client), /alice/);
  assert.deepEqual(names((await client.listPrompts()).prompts), ["greet"]);
  assert.deepEqual([client.getInstructions(), client.getServerVersion().name], ["for bob", "bob"]);
});

test("a handshake that a rotation overtakes leaves nothing of the last user's", async (t) => {
  const { server, create } = await setUp(t);
  const client = create();
  discoverAs(server, { name: "alice" }, () => client.endpoint.rotate("bob"));
  await client.connect(http(server));
  assert.doesNotMatch(told(client), /alice/);
});

test("a fenced call that a rotation overtakes is not sent as the next user", async (t) => {
  const { server, connect } = await setUp(t);
  const client = await connect({ fence: true });
  await client.listTools();
  const refused = assert.rejects(client.callTool({ name: "echo" }), { code: "authority-changed" });
  await client.endpoint.rotate("bob");
  await refused;
  assert.equal(server.count("tools/call"), 0);
});

test("a subscriber who lists during a rotation gets the next user's tools", async (t) => {
  const { server, connect, clock } = await setUp(t, { tools: [tool("alice")] });
  const client = await connect({ droppedTtlMs: 1000, maxStaleMs: 60_000 });
  await client.listTools();
  clock.now += 5000;
  server.tools = [tool("bob")];
  let listed;
  const unsubscribe = client.endpoint.subscribe(() => {
    unsubscribe();
    listed = client.endpoint.catalog();
  });
  await client.endpoint.rotate("bob");
  assert.deepEqual(names((await listed).tools), ["bob"]);
});
