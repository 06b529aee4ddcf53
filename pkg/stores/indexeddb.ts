import { McpCacheError, requireOption } from "../errors.js";
import { IndexedDb, IndexedDbOperation as Operation } from "../wasm/generated/core.js";
import { commonStart, toRegExp } from "./keys.js";
import { memoryStore } from "./memory.js";
import { byteCap, type LocalStoreOptions } from "./options.js";
import { forCloning } from "./rows.js";
import type { Store } from "./store.js";

/**
 * A store in the IndexedDB database `name`, shared by the origin's tabs and workers. Where
 * IndexedDB is absent or refused, it keeps rows in memory and sets `fallback`.
 */
export function indexedDbStore(name = "mcp-cache", options: LocalStoreOptions = {}): Store {
  requireOption(
    typeof name === "string" && name !== "",
    "indexedDbStore: name must be a non-empty string",
  );
  const maxBytes = byteCap("indexedDbStore", options);
  if (!("indexedDB" in globalThis)) return { ...memoryStore({ maxBytes }), fallback: true };

  let database: IndexedDb | undefined;
  let memory: Store | undefined;

  async function run<T>(call: (store: Store) => Promise<T>): Promise<T> {
    if (memory !== undefined) return call(memory);
    database ??= createAdapter(name, maxBytes);
    try {
      return await call(asStore(database));
    } catch (error) {
      // A database that opened once may hold rows, and a delete from memory would leave them there.
      if (database.hasOpened || !isRefusal(error)) throw error;
      memory ??= memoryStore({ maxBytes });
      return call(memory);
    }
  }

  return {
    get: (keys) => run((store) => store.get(keys)),
    put: (rows) => run((store) => store.put(rows)),
    add: (rows) => run((store) => store.add(rows)),
    delete: (keys) => run((store) => store.delete(keys)),
    deleteMatching: (pattern) => run((store) => store.deleteMatching(pattern)),
    close: () => database?.close(),
    channel: `mcp-cache:${name}`,
    get fallback() {
      return memory !== undefined;
    },
  };
}

function createAdapter(name: string, maxBytes: number): IndexedDb {
  try {
    return new IndexedDb(name, maxBytes);
  } catch (cause) {
    const message = "indexedDbStore runs on the wasm core: call McpCache.open before using it";
    throw new McpCacheError("store-failed", message, { cause });
  }
}

function asStore(database: IndexedDb): Store {
  const run = <T>(operation: Operation, input: readonly unknown[]) =>
    new Promise<T>((resolve, reject) => database.run(operation, [...input], resolve, reject));
  return {
    get: (keys) => run(Operation.Get, keys),
    async put(rows) {
      await run(Operation.Put, rows.map(forCloning));
    },
    add: (rows) => run(Operation.Add, rows.map(forCloning)),
    async delete(keys) {
      await run(Operation.Delete, [...new Set(keys)]);
    },
    async deleteMatching(pattern) {
      const start = commonStart(pattern);
      await run(Operation.DeleteMatching, [start, `${start}~`, toRegExp(pattern)]);
    },
  };
}

/** Whether the browser denies this origin a database, as opposed to failing to open one just now. */
function isRefusal(error: unknown): boolean {
  if (!(error instanceof DOMException)) return false;
  // With site data blocked, Chromium gives the same name as for a disk fault.
  return error.name === "SecurityError" || error.message.includes("denied permission");
}
