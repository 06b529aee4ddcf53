import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "../../scripts/lib/paths.js";
import { post, resultOf, statusOf } from "../http/setup.js";
import { until } from "../support/until.js";

/** Runs the documented command on free ports, off the network, with its state in a new folder. */
async function wranglerDev(t) {
  const home = await mkdtemp(join(tmpdir(), "mcp-cache-wrangler-"));
  const ports = ["--ip", "127.0.0.1", "--port", "0", "--inspector-port", "0"];
  const args = ["dev", "--cwd", "examples/worker", ...ports, "--persist-to", home];
  const env = {
    ...process.env,
    XDG_CONFIG_HOME: home,
    CLOUDFLARE_CF_FETCH_ENABLED: "false",
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_SEND_ERROR_REPORTS: "false",
    WRANGLER_HIDE_BANNER: "true",
    NO_COLOR: "1",
  };
  const wrangler = spawn(join(root, "node_modules/.bin/wrangler"), args, { cwd: root, env });
  const closed = once(wrangler, "close");
  t.after(async () => {
    wrangler.kill();
    await closed;
    await rm(home, { recursive: true, force: true });
  });
  let log = "";
  for (const output of [wrangler.stdout, wrangler.stderr]) {
    output.on("data", (text) => {
      log += text;
    });
  }
  return until(() => {
    assert.equal(wrangler.exitCode, null, log);
    return /Ready on (http:\S+)/.exec(log)?.[1];
  }, 60_000);
}

test("the example Worker runs under wrangler dev", async (t) => {
  const url = await wranglerDev(t);
  const bearing = (name) => ({ headers: { authorization: `Bearer demo-key-${name}` } });
  const send = (name, method, params) => fetch(`${url}/mcp`, post(method, params, bearing(name)));
  const hook = async (path, name) =>
    (await fetch(url + path, { method: "POST", ...bearing(name) })).status;
  const hits = async (name) => {
    const response = await send(name, "tools/list");
    assert.equal((await resultOf(response)).tools[0].description, `Greets ${name}`);
    return /; hit/.test(statusOf(response));
  };

  assert.equal((await send("eve", "tools/list")).status, 401);
  assert.deepEqual([await hits("ann"), await hits("bob")], [false, false]);
  await until(async () => (await hits("ann")) && hits("bob"));
  const { content } = await resultOf(send("ann", "tools/call", { name: "greet" }));
  assert.equal(content[0].text, "Hello, ann");

  assert.equal(await hook("/logout", "ann"), 204);
  assert.equal(await hits("ann"), false);
  assert.deepEqual([await hook("/deployed", "ann"), await hook("/deployed", "deploy")], [401, 204]);
  assert.equal(await hits("bob"), false);
});
