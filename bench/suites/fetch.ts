import { cachedFetch } from "mcp-cache/fetch";
import { race } from "../race.js";
import type { Row } from "../row.js";
import { CannedServer } from "../server.js";
import { label, type Workload } from "../workloads.js";
import { Rig } from "./rig.js";

const url = "https://mcp.example.com/mcp";
const REVISION = "2026-07-28";
const JSON_TYPE = { "content-type": "application/json" };

const request: RequestInit = {
  method: "POST",
  headers: {
    ...JSON_TYPE,
    authorization: "Bearer token",
    "mcp-method": "tools/list",
    "mcp-protocol-version": REVISION,
  },
  body: JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "tools/list",
    params: { _meta: { "io.modelcontextprotocol/protocolVersion": REVISION } },
  }),
};

/** A hit up to the last byte of its body, beside a `fetch` that has those bytes ready. */
export async function fetchHits(workloads: Workload[]): Promise<Row[]> {
  const rows: Row[] = [];
  for (const workload of workloads) {
    const rig = new Rig(new CannedServer(workload));
    const list = () => rig.server.send("tools/list", {}, { signal: new AbortController().signal });
    const reply = async () => Response.json({ jsonrpc: "2.0", id: 1, result: await list() });
    const bytes = new Uint8Array(await (await reply()).arrayBuffer());
    const cached = cachedFetch({ cache: await rig.cache(), url, partition: "user", fetch: reply });
    const contenders = {
      ours: async () => (await cached(url, request)).arrayBuffer(),
      other: () => new Response(bytes, { headers: JSON_TYPE }).arrayBuffer(),
    };
    await contenders.ours();
    const times = await rig.server.expectSilence(() => race(contenders));
    await rig.close();
    rows.push({
      work: "cachedFetch hit, against ready bytes",
      input: label(workload),
      unit: "µs",
      ...times,
    });
  }
  return rows;
}
