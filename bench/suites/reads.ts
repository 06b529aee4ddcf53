import { race } from "../race.js";
import type { Row } from "../row.js";
import { CannedServer } from "../server.js";
import { Rig } from "./rig.js";

const uri = "file:///project/docs/guide.md";

async function timeRead(input: string, content: object): Promise<Row[]> {
  const rig = new Rig(
    new CannedServer({ name: input, tools: [] }, { contents: [{ uri, ...content }] }),
  );
  const [peer, dropIn, endpoint] = [await rig.peer(), await rig.dropIn(), await rig.endpoint()];
  const miss = await race({
    peer: () => peer.readResource({ uri }, { cacheMode: "refresh" }),
    endpoint: () => endpoint.request("resources/read", { uri }, { mode: "refresh" }),
    dropIn: () => dropIn.readResource({ uri }, { cacheMode: "refresh" }),
  });
  const hit = await rig.server.expectSilence(() =>
    race({
      peer: () => peer.readResource({ uri }),
      endpoint: () => endpoint.request("resources/read", { uri }),
      dropIn: () => dropIn.readResource({ uri }),
    }),
  );
  await rig.close();
  const common = { input, unit: "µs" } as const;
  return [
    {
      ...common,
      work: "resources/read hit",
      ours: hit.endpoint,
      other: hit.peer,
      target: { faster: 5 },
    },
    { ...common, work: "CachedClient.readResource() hit", ours: hit.dropIn, other: hit.peer },
    {
      ...common,
      work: "resources/read miss",
      ours: miss.endpoint,
      other: miss.peer,
      target: { within: 1 },
    },
    {
      ...common,
      work: "CachedClient.readResource() miss",
      ours: miss.dropIn,
      other: miss.peer,
      target: { within: 1.25 },
    },
  ];
}

export async function reads(): Promise<Row[]> {
  return [
    ...(await timeRead("1 KB text", { text: "A line of the guide.\n".repeat(48) })),
    ...(await timeRead("5 MB blob", { blob: "bWNwLWNhY2hl".repeat(416_667) })),
  ];
}
