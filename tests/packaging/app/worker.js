import { McpCache, memoryStore } from "mcp-cache";
import { job } from "./job.js";

export default {
  fetch: async () => Response.json(await job(McpCache, { store: memoryStore() })),
};
