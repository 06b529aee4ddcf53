import { indexedDbStore } from "mcp-cache";
import { race } from "../race.js";
import type { Row } from "../row.js";
import { CannedServer } from "../server.js";
import { jsonBytes, label, type Workload } from "../workloads.js";
import { Rig } from "./rig.js";

/** Below this, the official client's hit is too short for the ratios to be targets. */
const SMALLEST_WITH_TARGET = 19_500;

async function timeList(workload: Workload): Promise<Row[]> {
  const rig = new Rig(new CannedServer(workload));
  const [peer, dropIn, endpoint] = [await rig.peer(), await rig.dropIn(), await rig.endpoint()];
  // IndexedDB in a browser, and memory in Node.
  const storing = await rig.cache({ store: indexedDbStore(`bench-${Math.random()}`) });
  const stored = storing.endpoint({ namespace: "bench", partition: "user", send: rig.server.send });
  const hitters = {
    peer: () => peer.listTools(),
    catalog: () => endpoint.catalog(),
    stored: () => stored.catalog(),
    page: () => endpoint.request("tools/list"),
    dropIn: () => dropIn.listTools(),
  };
  for (const warm of Object.values(hitters)) await warm();
  await storing.flush();
  const hit = await rig.server.expectSilence(() => race(hitters));
  const missers = {
    peer: () => peer.listTools(undefined, { cacheMode: "refresh" }),
    catalog: () => endpoint.catalog({ mode: "refresh" }),
    dropIn: () => dropIn.listTools(undefined, { cacheMode: "refresh" }),
  };
  const miss = await race(missers);
  rig.server.changing = false;
  const repeat = await race(missers);
  await rig.close();

  const counts = jsonBytes(workload.tools) >= SMALLEST_WITH_TARGET;
  const row = (work: string, ours: number, other: number, target: Row["target"]): Row => ({
    work,
    input: label(workload),
    unit: "µs",
    ours,
    other,
    target: counts ? target : undefined,
  });
  return [
    row("catalog() hit", hit.catalog, hit.peer, { faster: 200 }),
    row("catalog() hit, with a store", hit.stored, hit.peer, { faster: 200 }),
    ...(workload.pages
      ? []
      : [row('request("tools/list") hit', hit.page, hit.peer, { faster: 100 })]),
    row("CachedClient.listTools() hit", hit.dropIn, hit.peer, { faster: 3 }),
    row("catalog() miss", miss.catalog, miss.peer, { within: 1 }),
    row("CachedClient.listTools() miss", miss.dropIn, miss.peer, { within: 1.25 }),
    row("catalog() miss, unchanged", repeat.catalog, repeat.peer, { within: 1 }),
    row("CachedClient.listTools() miss, unchanged", repeat.dropIn, repeat.peer, { within: 1.25 }),
  ];
}

export async function lists(workloads: Workload[]): Promise<Row[]> {
  const rows: Row[] = [];
  for (const workload of workloads) rows.push(...(await timeList(workload)));
  return rows;
}
