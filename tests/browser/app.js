// The application under test. Pages and workers load it, and tests drive it through `app`.

import { indexedDbStore, McpCache } from "mcp-cache";
import { storeContract } from "mcp-cache/testing";

const patches = [];

async function send(method, params, { signal }) {
  const body = JSON.stringify({ method, params });
  return (await fetch("/mcp", { method: "POST", body, signal })).json();
}

function settled(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

export const app = {
  settled,
  /** What `subscribe` has reported. */
  states: [],

  /** Forgets the last test, and names the database for the next. */
  async reset(database) {
    app.mend();
    await app.cache?.close();
    Object.assign(app, { database, states: [] });
  },

  /** Replaces a part of the platform until `mend`. `undefined` removes it. */
  patch(target, name, value) {
    patches.unshift([target, name, Object.getOwnPropertyDescriptor(target, name)]);
    if (value === undefined) delete target[name];
    else target[name] = value;
  },

  mend() {
    for (const patch of patches.splice(0)) Object.defineProperty(...patch);
  },

  /** Opens a new cache, with nothing in memory. `deaf` loses every message from other tabs. */
  async open({ partition = "alice", deaf = false, storeBytes, ...options } = {}) {
    await app.cache?.close();
    const store = indexedDbStore(app.database, { maxBytes: storeBytes });
    if (deaf) Object.defineProperty(store, "channel", { value: crypto.randomUUID() });
    // A busy test machine must not pass for a store that hangs.
    app.cache = await McpCache.open({ store, storeTimeoutMs: 20_000, ...options });
    app.endpoint = app.cache.endpoint({ namespace: "test", partition, send });
    app.endpoint.subscribe(() => app.states.push(app.endpoint.state()));
  },

  /** The server names its one tool after its version. */
  async version() {
    const { tools } = await app.endpoint.catalog();
    await app.cache.flush();
    return tools[0].name;
  },

  async read(uri, shape = {}) {
    const { contents } = await app.endpoint.request("resources/read", { uri, ...shape });
    await app.cache.flush();
    return contents[0].text.length;
  },

  refresh: () => app.endpoint.catalog({ mode: "refresh" }),
  notify: () => app.endpoint.notify({ method: "notifications/tools/list_changed" }),
  invalidate: () => app.cache.invalidate({ namespace: "test" }),
  clear: () => app.cache.clear(),
  logOut: () => app.endpoint.rotate(null),
  state: () => app.endpoint.state(),
  stats: () => app.cache.stats(),

  /** Every key on disk with the length of its value, expired ones too. */
  async rows() {
    // Opening it first would create it with no tables.
    const store = app.store();
    await store.get([]);
    store.close();
    const database = await settled(indexedDB.open(app.database));
    const table = database.transaction("values").objectStore("values");
    const [keys, values] = await Promise.all([table.getAllKeys(), table.getAll()].map(settled));
    database.close();
    return keys.map((key, index) => ({ key, length: values[index][1].length }));
  },

  deleteDatabase: () => settled(indexedDB.deleteDatabase(app.database)),

  /** The store itself, under the cache. */
  store: () => indexedDbStore(app.database),

  contractCase: (name) =>
    storeContract(app.store)
      .find((each) => each.name === name)
      .run(),
};

globalThis.app = app;
