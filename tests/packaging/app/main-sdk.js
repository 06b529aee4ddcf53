import { Client } from "@modelcontextprotocol/client";
import { McpCache } from "mcp-cache";
import { CachedClient } from "mcp-cache/sdk";

const options = { cache: await McpCache.open(), namespace: "packaging", partition: "ada" };
const client = new CachedClient({ name: "app", version: "1.0.0" }, options);
console.log(JSON.stringify({ isClient: client instanceof Client, state: client.endpoint.state() }));
