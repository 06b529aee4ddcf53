import { requireOption } from "../../errors.js";
import { groupOf, onlyGroup } from "../keys.js";
import { forCloning } from "../rows.js";
import type { Row, Store } from "../store.js";
import { fitting } from "./messages.js";
import type { McpCacheObject } from "./object.js";

const MAX_SHARDS = 256;

/** The Durable Object namespace that `McpCacheObject` is bound to, such as `env.MCP_CACHE`. */
export interface ObjectBinding {
  getByName(name: string): unknown;
}

export interface DurableObjectStoreOptions {
  /** How many objects share the rows. Every Worker on the store must agree on it. Default: 16. */
  shards?: number | undefined;
}

type Stub = {
  [Name in "read" | "write" | "add" | "remove" | "removeMatching"]: (
    ...input: Parameters<McpCacheObject[Name]>
  ) => Promise<Awaited<ReturnType<McpCacheObject[Name]>>>;
};

/** A store on Durable Objects. It holds no stub between calls, so requests can share it. */
export function durableObjectStore(
  binding: ObjectBinding,
  { shards = 16 }: DurableObjectStoreOptions = {},
): Store {
  requireOption(
    typeof binding?.getByName === "function",
    "durableObjectStore: binding must be the Durable Object namespace of McpCacheObject",
  );
  requireOption(
    Number.isInteger(shards) && shards >= 1 && shards <= MAX_SHARDS,
    `durableObjectStore: shards must be a whole number from 1 to ${MAX_SHARDS}`,
  );
  // With the count in the name, a new count starts empty and never finds rows that it cannot delete.
  const stubOf = (shard: number) => binding.getByName(`mcp-cache/${shards}/${shard}`) as Stub;

  /** Sends each item to its shard, all shards at once, and gives the answers in the items' order. */
  async function scatter<Item extends string | Row, Answer>(
    items: readonly Item[],
    call: (stub: Stub, items: Item[]) => Promise<Answer[]>,
  ): Promise<Answer[]> {
    const byShard = new Map<number, { item: Item; position: number }[]>();
    for (const [position, item] of items.entries()) {
      const shard = hash(groupOf(typeof item === "string" ? item : item.key)) % shards;
      const share = byShard.get(shard) ?? [];
      share.push({ item, position });
      byShard.set(shard, share);
    }
    const answers = new Array<Answer>(items.length);
    await Promise.all(
      Array.from(byShard, async ([shard, share]) => {
        const stub = stubOf(shard);
        // A call may answer for only the first of its items, where all would not fit in a message.
        while (share.length > 0) {
          const waiting = share.map(({ item }) => item);
          const answered = await call(stub, waiting);
          for (const [index, { position }] of share.splice(0, answered.length).entries()) {
            answers[position] = answered[index] as Answer;
          }
        }
      }),
    );
    return answers;
  }

  return {
    get: (keys) => scatter(keys, (stub, share) => stub.read(share)),
    async put(rows) {
      await scatter(rows, async (stub, share) => {
        const sent = message(share);
        await stub.write(sent);
        return sent;
      });
    },
    add: (rows) => scatter(rows, (stub, share) => stub.add(message(share))),
    async delete(keys) {
      await scatter(keys, (stub, share) => stub.remove(share).then(() => share));
    },
    async deleteMatching(pattern) {
      const group = onlyGroup(pattern);
      const holders = group === undefined ? [...Array(shards).keys()] : [hash(group) % shards];
      await Promise.all(holders.map((shard) => stubOf(shard).removeMatching(pattern)));
    },
  };
}

/** The first rows, as many as fit in a call. */
function message(rows: readonly Row[]): Row[] {
  return fitting(rows, (row) => row.value.length).map(forCloning);
}

/** FNV-1a. It decides where rows live, so changing it needs new object names too. */
function hash(text: string): number {
  let state = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) {
    state = Math.imul(state ^ text.charCodeAt(index), 0x01000193);
  }
  // The low bits mix poorly.
  return state >>> 8;
}
