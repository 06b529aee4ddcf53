import assert from "node:assert/strict";
import { memoryStore } from "mcp-cache";

const MILLION = 1_000_000;
const ttlMs = 3_600_000;
const updated = (uri) => ({ method: "notifications/resources/updated", params: { uri } });

function nested(depth) {
  let value = {};
  for (let level = 0; level < depth; level++) value = { value };
  return value;
}

async function passesThrough(endpointFor, result, listError) {
  const { cache, endpoint } = await endpointFor(() => result);
  assert.ok((await endpoint.request("tools/list")).tools[0].name === "odd");
  assert.equal(cache.stats().entries, 0);
  await assert.rejects(endpoint.catalog(), { code: listError });
  return endpoint;
}

export const TRIALS = {
  async "deep nesting passes through or is a named error"({ endpointFor }) {
    for (const depth of [300, 100_000]) {
      const deep = nested(depth);
      await passesThrough(endpointFor, { tools: [{ name: "odd", deep }], ttlMs }, "invalid-result");
      const { cache, endpoint } = await endpointFor(() => ({ tools: [], ttlMs }));
      await endpoint.request("tools/list", deep);
      assert.equal(cache.stats().entries, 0);
    }
  },

  async "a 200 MB result is never copied"({ endpointFor }) {
    // These share their storage, so a copy or a serialisation would pass the heap's cap.
    const oneString = "x".repeat(200 * MILLION);
    const manyObjects = new Array(200_000).fill({ text: "x".repeat(1000) });
    const longKeys = new Array(200_000).fill({ ["k".repeat(1000)]: 1 });
    for (const payload of [oneString, manyObjects, longKeys]) {
      await passesThrough(
        endpointFor,
        { tools: [{ name: "odd", payload }], ttlMs },
        "limit-exceeded",
      );
    }
  },

  async "huge params pass through"({ endpointFor }) {
    const { cache, endpoint } = await endpointFor(() => ({ contents: [], ttlMs }));
    const uri = "a/".repeat(15 * MILLION);
    await endpoint.request("resources/read", { uri });
    assert.equal(cache.stats().entries, 0);
  },

  async "endless pages end at a limit"({ endpointFor }) {
    const pageSizes = {
      pages: [],
      items: new Array(5000).fill({}),
      bytes: [{ text: "x".repeat(MILLION) }],
    };
    for (const [limit, tools] of Object.entries(pageSizes)) {
      let page = 0;
      const { endpoint } = await endpointFor(() => ({ tools, nextCursor: String(++page), ttlMs }));
      await assert.rejects(endpoint.catalog(), {
        code: "limit-exceeded",
        message: new RegExp(`limits.${limit}`),
      });
      assert.ok(page <= 1000);
    }
  },

  async "a million notifications leave nothing behind, even while the store fails"({
    endpointFor,
    used,
  }) {
    const store = memoryStore();
    const remove = store.delete;
    const { endpoint } = await endpointFor(() => ({}), { store });
    store.delete = () => Promise.reject(new Error("down"));
    const before = used();
    for (let index = 0; index < MILLION; index++) {
      const written = endpoint.notify(updated(String(index)));
      if (index % 20_000 === 0) await written;
    }
    await endpoint.notify(updated("last"));
    assert.ok(used() - before < 8 << 20);
    store.delete = remove;
  },

  async "over a million mixed operations, memory levels off within twice maxBytes"({
    endpointFor,
    used,
  }) {
    const maxBytes = 8 << 20;
    let serial = 0;
    const text = (length) => Buffer.alloc(length, String(serial++)).toString("latin1");
    const send = (method, params) =>
      method === "tools/list"
        ? {
            tools: Array.from({ length: 10 }, () => ({
              name: text(12),
              inputSchema: {},
              hollow: [{}, {}],
            })),
            ttlMs,
          }
        : { contents: [{ uri: params.uri, text: text(serial % 50 ? 200 : 20_000) }], ttlMs };
    const { cache, endpoint: quiet } = await endpointFor(send, { maxBytes });
    const kept = await quiet.catalog();
    const users = Array.from({ length: 8 }, (_, user) =>
      cache.endpoint({ namespace: "server", partition: `user ${user}`, send }),
    );
    const before = used();
    const levels = [];
    for (let step = 1; step <= MILLION; step++) {
      const endpoint = users[(step >> 4) % users.length];
      if (step % 100_003 === 0) await endpoint.rotate(`user ${step}`);
      else if (step % 1009 === 0)
        await endpoint.notify({ method: "notifications/tools/list_changed" });
      else if (step % 16 < 2) await endpoint.request("resources/read", { uri: `db://${step}` });
      else if (step % 16 < 3) await endpoint.notify(updated(`db://${step - 2}`));
      else if (step % 16 < 10)
        await endpoint.request("resources/read", { uri: `db://${step - (step % 16) + 1}` });
      else await endpoint.catalog();
      if (step % 250_000 === 0) levels.push(used() - before);
    }
    assert.ok(Math.max(...levels) < 2 * maxBytes, String(levels));
    assert.ok(levels.at(-1) < 1.2 * levels[1], String(levels));
    assert.ok(cache.stats().bytes > maxBytes / 2);
    assert.equal(await quiet.catalog(), kept);
  },
};
