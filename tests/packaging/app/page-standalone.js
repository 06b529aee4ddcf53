import { job } from "./job.js";
import { indexedDbStore, McpCache } from "./node_modules/mcp-cache/dist/standalone.js";

globalThis.outcome = job(McpCache, { store: indexedDbStore() });
