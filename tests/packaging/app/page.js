import { indexedDbStore, McpCache } from "mcp-cache";
import { job } from "./job.js";

globalThis.outcome = job(McpCache, { store: indexedDbStore() });
