import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";

/** Stands in for your MCP server, so that the example runs with nothing else. */
export function demoServer(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  const request = new Request(input, init);
  const user = request.headers.get("x-user");
  const handler = createMcpHandler(() => {
    const server = new McpServer(
      { name: "demo", version: "1.0.0" },
      { cacheHints: { "tools/list": { ttlMs: 300_000, cacheScope: "private" } } },
    );
    server.registerTool("greet", { description: `Greets ${user}` }, () => ({
      content: [{ type: "text", text: `Hello, ${user}` }],
    }));
    return server;
  });
  return handler.fetch(request);
}
