import { indexedDbStore, McpCache } from "mcp-cache/slim";
import { job } from "./job.js";

globalThis.outcome = job(McpCache, { store: indexedDbStore(), wasm: "/core.wasm" });
