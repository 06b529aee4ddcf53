import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { TestServer, tool } from "../support/mcp-server.js";

const server = new TestServer({ era: process.argv[2] });
server.handlers["tools/call"] = async (_, { answer }) => {
  server.tools = [tool("added")];
  await server.changed("tools");
  return answer();
};
await server.attach(new StdioServerTransport());
