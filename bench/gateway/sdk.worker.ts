import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { type Env, UPSTREAM, upstream } from "./upstream.js";

const INFO = { name: "gateway", version: "1.0.0" };

async function open(env: Env, authorization: string) {
  const client = new Client(INFO, { versionNegotiation: { mode: "auto" } });
  const options = { fetch: upstream(env), requestInit: { headers: { authorization } } };
  await client.connect(new StreamableHTTPClientTransport(new URL(UPSTREAM), options));
  return createMcpHandler(() => {
    const server = new Server(INFO, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => client.listTools());
    return server;
  });
}

const tenants = new Map<string, Awaited<ReturnType<typeof open>>>();

/** The official packages at their best: a connected, caching client for each tenant. */
export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const authorization = request.headers.get("authorization") ?? "";
    const handler = tenants.get(authorization) ?? (await open(env, authorization));
    tenants.set(authorization, handler);
    return handler.fetch(request);
  },
};
