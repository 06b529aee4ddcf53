import type { Tool } from "mcp-cache";
import { race } from "../race.js";
import type { Row } from "../row.js";
import { CannedServer } from "../server.js";
import { label, type Workload } from "../workloads.js";
import { Rig } from "./rig.js";

const SEARCH: Tool = {
  name: "bench_search",
  inputSchema: {
    type: "object",
    properties: {
      query: { type: "string" },
      limit: { type: "integer", minimum: 1 },
      sort: { enum: ["date", "score"] },
    },
    required: ["query"],
  },
};

/** What the fence and validation add to the same call sent unchecked. */
export async function fence(workloads: Workload[]): Promise<Row[]> {
  const rows: Row[] = [];
  for (const workload of workloads) {
    const rig = new Rig(new CannedServer({ ...workload, tools: [...workload.tools, SEARCH] }));
    const endpoint = await rig.endpoint();
    const { digest } = await endpoint.catalog();
    const params = { name: SEARCH.name, arguments: { query: "cache", limit: 10, sort: "date" } };
    const { signal } = new AbortController();
    const times = await race({
      fenced: () => endpoint.callTool(params, { digest }),
      bare: () => rig.server.send("tools/call", params, { signal }),
    });
    await rig.close();
    rows.push({
      work: "fence and validation",
      input: label(workload),
      unit: "µs",
      ours: times.fenced - times.bare,
      target: { atMost: 10 },
    });
  }
  return rows;
}
