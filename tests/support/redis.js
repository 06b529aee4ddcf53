import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient } from "redis";
import { programPath } from "../../scripts/setup/programs.js";

const HOST = "127.0.0.1";

/**
 * Starts a redis-server on a free loopback port, in a folder of its own. It saves only when told
 * to `SAVE`. The caller calls `close()`, which also ends the clients from `connect()`.
 * @param {string[]} [settings] more command-line arguments
 */
export async function startRedis(settings = []) {
  const dir = await mkdtemp(join(tmpdir(), "mcp-cache-redis-"));
  const port = await freePort();
  const args = ["--bind", HOST, "--port", `${port}`, "--dir", dir, "--save", "", ...settings];
  const clients = [];
  let server = await launch(args);

  /** Ends the server as a crash would. */
  async function kill() {
    if (server.kill("SIGKILL")) await once(server, "exit");
  }

  return {
    host: HOST,
    port,
    kill,
    /** A connected client that keeps reconnecting. */
    async connect(options = {}) {
      const socket = { host: HOST, port, reconnectStrategy: 20 };
      const client = createClient({ socket, ...options }).on("error", () => {});
      clients.push(client);
      return client.connect();
    },
    /** Starts it again on the same port, from the last `SAVE`, and waits for the clients. */
    async restart() {
      await kill();
      const reconnected = clients.map(
        (client) => new Promise((done) => client.once("ready", done)),
      );
      server = await launch(args);
      await Promise.all(reconnected);
    },
    async close() {
      for (const client of clients) client.destroy();
      await kill();
      await rm(dir, { recursive: true });
    },
  };
}

/** To Redis, port 0 means no TCP at all. */
async function freePort() {
  const probe = createServer().listen(0, HOST);
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

function launch(args) {
  const server = spawn(programPath("redis-server"), args, { stdio: ["ignore", "pipe", "inherit"] });
  return new Promise((resolve, reject) => {
    let log = "";
    server.stdout.on("data", (text) => {
      log += text;
      if (log.includes("Ready to accept connections")) resolve(server);
    });
    server.on("error", reject).on("exit", () => reject(new Error(`redis-server ended:\n${log}`)));
  });
}
