import { McpCache, memoryStore } from "mcp-cache";
import { job } from "./job.js";

job(McpCache, { store: memoryStore() }).then((outcome) => console.log(JSON.stringify(outcome)));
