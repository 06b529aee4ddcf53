import { durableObjectStore, McpCacheObject } from "mcp-cache/cloudflare";
import { storeContract } from "mcp-cache/testing";
import { held, row } from "./rows.js";

export class InspectedObject extends McpCacheObject {
  /** Counts in SQLite itself, where expired rows show too. */
  rowsIn(space) {
    return this.ctx.storage.sql.exec("SELECT count(*) n FROM parts WHERE space = ?", space).one().n;
  }
}

/** One store for all requests, as a Worker would keep it. */
let store;

const actions = {
  contract: (env, name) =>
    storeContract(() => durableObjectStore(env.STORE))
      .find((each) => each.name === name)
      .run(),
  put: (_env, keys, options) => store.put(keys.map((key) => row(key, options))),
  held: (_env, keys) => held(store, keys),
  rowsPerShard: (env, space) =>
    Promise.all(
      Array.from({ length: 16 }, (_, shard) =>
        env.STORE.getByName(`mcp-cache/16/${shard}`).rowsIn(space),
      ),
    ),
  create: (env, bound, options) => void durableObjectStore(bound ? env.STORE : undefined, options),
};

export default {
  async fetch(request, env) {
    store ??= durableObjectStore(env.STORE);
    const [action, ...input] = await request.json();
    try {
      return Response.json({ result: await actions[action](env, ...input) });
    } catch (error) {
      return Response.json({ error: error.message });
    }
  },
};
