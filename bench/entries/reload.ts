import { type CacheKey, Client, type ResponseCacheStore } from "@modelcontextprotocol/client";
import * as idb from "idb-keyval";
import { indexedDbStore, McpCache } from "mcp-cache";
import { settle } from "../race.js";
import { CannedServer, CLIENT_INFO, CLIENT_OPTIONS } from "../server.js";
import type { Workload } from "../workloads.js";

const ROUND_TRIP_MS = 50;

/** The official client's store, on IndexedDB. */
function keyvalStore(): ResponseCacheStore {
  const keyOf = ({ method, params, partition }: CacheKey): string =>
    JSON.stringify([method, params, partition]);
  return {
    get: (key) => idb.get(keyOf(key)),
    async set(key, entry) {
      const stamp = Date.now();
      await idb.set(keyOf(key), { ...entry, stamp });
      return stamp;
    },
    delete: (key) => idb.del(keyOf(key)),
    evict: () => idb.clear(),
    clear: () => idb.clear(),
  };
}

async function peerTools(
  server: CannedServer,
  responseCacheStore?: ResponseCacheStore,
): Promise<number> {
  const client = await server.connect(
    new Client(CLIENT_INFO, { ...CLIENT_OPTIONS, responseCacheStore }),
  );
  return (await client.listTools()).tools.length;
}

/** Each gives how many tools it got from each server. */
const CONTENDERS = {
  async ours(servers: CannedServer[], done: () => void): Promise<number[]> {
    const cache = await McpCache.open({ store: indexedDbStore() });
    const catalogs = await Promise.all(
      servers.map(({ send }, index) =>
        cache.endpoint({ namespace: `server-${index}`, partition: "user", send }).catalog(),
      ),
    );
    done();
    await cache.flush();
    return catalogs.map(({ tools }) => tools.length);
  },
  shipped: (servers: CannedServer[]) => Promise.all(servers.map((server) => peerTools(server))),
  keyval: (servers: CannedServer[]) =>
    Promise.all(servers.map((server) => peerTools(server, keyvalStore()))),
};

export type ReloadContender = keyof typeof CONTENDERS;

/** From a page that has just loaded until every server's tools are at hand. */
export async function afterReload(
  contender: ReloadContender,
  catalogs: Workload[],
): Promise<{ ms: number; requests: number }> {
  const servers = catalogs.map(
    (catalog, index) =>
      new CannedServer(catalog, { name: `server-${index}`, roundTripMs: ROUND_TRIP_MS }),
  );
  await settle();
  let end: number | undefined;
  const start = performance.now();
  const counts = await CONTENDERS[contender](servers, () => {
    end = performance.now();
  });
  const ms = (end ?? performance.now()) - start;
  if (counts.some((count, index) => count !== catalogs[index]?.tools.length))
    throw new Error(`${contender} lost tools.`);
  return { ms, requests: servers.reduce((sum, server) => sum + server.requests, 0) };
}
