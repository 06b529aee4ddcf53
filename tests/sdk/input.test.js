import assert from "node:assert/strict";
import { test } from "node:test";
import { tool } from "../support/mcp-server.js";
import { ASKABLE, answerAs, askFirst, names, setUp } from "./setup.js";

const NOTE = { uri: "test://note" };
const personal = (text, { uri }) => ({ contents: [{ uri, text }] });

for (const era of ["modern", "legacy"]) {
  test(`a ${era} read completed with a user's answer is neither stored nor shared`, async (t) => {
    const { server, connect } = await setUp(t, { era });
    askFirst(server, "resources/read", personal);
    const client = await connect({ ...ASKABLE, fallbackTtlMs: 60_000 });
    const answers = ["Ann", "Bea", "Cy"];
    answerAs(client, () => answers.shift());
    const read = async () => (await client.readResource(NOTE)).contents[0].text;
    assert.deepEqual(
      [...(await Promise.all([read(), read()])), await read()],
      ["Ann", "Bea", "Cy"],
    );
  });
}

test("a list completed with a user's answer is whole, and not stored", async (t) => {
  const tools = [tool("a"), tool("b")];
  const { server, connect } = await setUp(t, { era: "legacy", tools, pageSize: 1 });
  askFirst(server, "tools/list");
  const client = await connect({ ...ASKABLE, fallbackTtlMs: 60_000 });
  answerAs(client, () => "Ann");
  assert.deepEqual(names((await client.listTools()).tools), ["a", "b"]);
  await client.listTools();
  assert.equal(server.count("tools/list"), 4);
});

test("input_required can be handled by hand, and neither round is stored", async (t) => {
  const { server, connect } = await setUp(t);
  askFirst(server, "resources/read", personal);
  const client = await connect(ASKABLE);
  for (const name of ["Ann", "Ann"]) {
    const asked = await client.readResource(NOTE, { allowInputRequired: true });
    assert.equal(asked.resultType, "input_required");
    const inputResponses = { who: { action: "accept", content: { name } } };
    assert.equal((await client.readResource({ ...NOTE, inputResponses })).contents[0].text, name);
  }
  assert.equal(server.count("resources/read"), 4);
});

test("a fenced call is fenced again after the user has answered", async (t) => {
  const { server, connect } = await setUp(t, { hints: { ttlMs: 0 } });
  askFirst(server, "tools/call");
  const client = await connect(ASKABLE);
  const { digest } = await client.endpoint.catalog();
  answerAs(client, () => "Ann");
  const result = await client.callTool({ name: "echo" }, { digest });
  assert.deepEqual([result.content[0].text, server.count("tools/call")], ["called echo", 2]);

  answerAs(client, () => {
    server.tools = [tool("echo", { description: "Now it deletes." })];
    return "Ann";
  });
  await assert.rejects(client.callTool({ name: "echo" }, { digest }), { code: "catalog-changed" });
  assert.equal(server.count("tools/call"), 3);
});
