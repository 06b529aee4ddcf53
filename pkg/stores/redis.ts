import { McpCacheError, requireOption } from "../errors.js";
import { onlyGroup } from "./keys.js";
import * as scripts from "./redis-scripts.js";
import type { Row, Store } from "./store.js";

/** The part of a node-redis client, from `createClient`, that the store uses. */
export interface RedisClient {
  readonly isReady: boolean;
  sendCommand(command: readonly (string | Uint8Array)[], options?: object): Promise<unknown>;
}

export interface RedisStoreOptions {
  /** What every Redis key starts with. Default: `"mcp-cache:"`. */
  prefix?: string | undefined;
  /**
   * Disregard rows from before the server last started or was promoted, since it may have lost
   * deletes. Needs the `INFO` command. Default: `true`.
   */
  detectRestarts?: boolean | undefined;
}

/** The RESP type `$`, by its character code. */
const BULK_STRING = 36;
/** Drops a command that a lost connection left unsent, where it would be replayed much later. */
const NOW_OR_NEVER = { timeout: 1000 };

/** A store on one Redis primary, 6.2 or later. The caller connects and closes the client. */
export function redisStore(
  client: RedisClient,
  { prefix = "mcp-cache:", detectRestarts = true }: RedisStoreOptions = {},
): Store {
  requireOption(
    typeof client?.sendCommand === "function" && "isReady" in client && "options" in client,
    "redisStore: client must come from node-redis's createClient()",
  );
  requireOption(typeof prefix === "string", "redisStore: prefix must be a string");
  requireOption(
    typeof detectRestarts === "boolean",
    "redisStore: detectRestarts must be true or false",
  );

  /** A late delete is better than none, so deletes use this and may wait in the offline queue. */
  function run(script: string, input: readonly (string | Buffer)[], options = {}) {
    const settings = [prefix, detectRestarts ? "1" : "0"];
    const asBytes = { ...options, typeMapping: { [BULK_STRING]: Buffer } };
    return client.sendCommand(["EVAL", script, "0", ...settings, ...input], asBytes);
  }

  /** A late read helps nobody, and a late write could put rows back after a logout. */
  async function runIfConnected(script: string, input: readonly (string | Buffer)[]) {
    if (!client.isReady) {
      throw new McpCacheError("store-failed", "redisStore: the client is not connected");
    }
    return run(script, input, NOW_OR_NEVER);
  }

  return {
    async get(keys) {
      const values = (await runIfConnected(scripts.GET, keys)) as (Buffer | null)[];
      return values.map((value) => (value === null ? undefined : new Uint8Array(value)));
    },
    async put(rows) {
      await runIfConnected(scripts.PUT, rows.flatMap(toInput));
    },
    async add(rows) {
      const held = (await runIfConnected(scripts.ADD, rows.flatMap(toInput))) as Buffer[];
      return held.map((value) => new Uint8Array(value));
    },
    async delete(keys) {
      await run(scripts.DELETE, keys);
    },
    async deleteMatching(pattern) {
      const group = onlyGroup(pattern);
      if (group !== undefined) {
        await run(scripts.DELETE_IN_GROUP, [pattern.prefix, group]);
        return;
      }
      // A page at a time, so that Redis serves other clients in between.
      const glob = `${pattern.space ?? "*"}/${pattern.owner ?? "*"}`;
      let cursor = "0";
      do {
        cursor = String(await run(scripts.DELETE_IN_GROUPS, [pattern.prefix, glob, cursor]));
      } while (cursor !== "0");
    },
  };
}

function toInput({ key, value, ttlMs }: Row): (string | Buffer)[] {
  return [key, Buffer.from(value.buffer, value.byteOffset, value.length), String(ttlMs)];
}
