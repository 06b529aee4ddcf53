import { connect } from "node:net";

const CONNECTIONS = 8;
const VERSION = "2026-07-28";

/** A modern client's `tools/list`. */
export function listRequest(tenant: string) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientInfo": { name: "bench", version: "1.0.0" },
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  return {
    method: "POST",
    headers: {
      accept: "application/json, text/event-stream",
      authorization: `Bearer ${tenant}`,
      "content-type": "application/json",
      "mcp-method": "tools/list",
      "mcp-protocol-version": VERSION,
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list", params: { _meta } }),
  };
}

/**
 * Requests a second, over kept-alive connections. It only counts the bytes of each response: an HTTP
 * client would be slower than the fast workers, and make them look alike.
 */
export async function requestsPerSecond(url: URL, tenant: string, ms: number): Promise<number> {
  const { headers, body } = listRequest(tenant);
  const lines = Object.entries({ host: url.host, ...headers, "content-length": body.length });
  const head = lines.map(([name, value]) => `${name}: ${value}\r\n`).join("");
  const request = Buffer.from(`POST / HTTP/1.1\r\n${head}\r\n${body}`);
  const start = performance.now();
  const counts = await Promise.all(
    Array.from({ length: CONNECTIONS }, () => repeat(url, request, start + ms)),
  );
  return (counts.reduce((sum, count) => sum + count) / (performance.now() - start)) * 1000;
}

function repeat(url: URL, request: Buffer, until: number): Promise<number> {
  return new Promise((resolve, reject) => {
    const buffer = Buffer.allocUnsafe(256 * 1024);
    let count = 0;
    let left = 0;
    function callback(size: number): boolean {
      if (left === 0) {
        const head = buffer.toString("latin1", 0, buffer.indexOf("\r\n\r\n") + 4);
        const length = /^HTTP\/1.1 200 .*content-length: (\d+)/is.exec(head)?.[1];
        if (!length) socket.destroy(new Error(`Unexpected response:\n${head}`));
        left = head.length + Number(length);
      }
      left -= size;
      if (left !== 0) return true;
      count++;
      if (performance.now() < until) socket.write(request);
      else socket.destroy();
      return true;
    }
    const socket = connect({
      host: url.hostname,
      port: Number(url.port),
      noDelay: true,
      onread: { buffer, callback },
    });
    socket.on("error", reject).on("close", () => {
      if (performance.now() >= until) resolve(count);
      else reject(new Error("The worker closed a connection."));
    });
    socket.write(request);
  });
}
