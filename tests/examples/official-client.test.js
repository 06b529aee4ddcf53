import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { root } from "../../scripts/lib/paths.js";
import { TestServer, tool } from "../support/mcp-server.js";

test("the official client's recipe lists once, and calls with its token", async (t) => {
  const server = await new TestServer({ era: "legacy", tools: [tool("a"), tool("b")] }).listen();
  t.after(() => server.close());
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ["--import", "tsx", "examples/official-client/main.ts", server.url, "b", '{"n":1}'],
    { cwd: root, env: { ...process.env, MCP_TOKEN: "secret" } },
  );
  assert.equal(stdout, 'a, b\n[{"type":"text","text":"called b"}]\n');
  assert.equal(server.count("tools/list"), 1);
  const { params, headers } = server.requests.at(-1);
  assert.deepEqual([params.arguments, headers.authorization], [{ n: 1 }, "Bearer secret"]);
});
