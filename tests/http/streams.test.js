import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { until } from "../support/until.js";
import {
  ADAPTERS,
  CHANGED,
  chunksOf,
  event,
  openStream,
  PROGRESS,
  post,
  reply,
  resultOf,
  setUp,
  statusOf,
  TOOLS,
} from "./setup.js";

const FILTER = { notifications: { toolsListChanged: true } };
const ACKNOWLEDGED = {
  jsonrpc: "2.0",
  method: "notifications/subscriptions/acknowledged",
  params: FILTER,
};
const answerTo = (id) => ({ jsonrpc: "2.0", id, result: TOOLS });

/** Sends a request that the server answers with a stream, and all later ones as usual. */
async function startStream({ server, send }, init, type) {
  const usual = server.answer;
  let stream;
  server.answer = (_, { signal }) => {
    server.answer = usual;
    stream = openStream({ type, signal });
    return stream.response;
  };
  const response = send(init);
  await until(() => stream);
  return { stream, response };
}

for (const adapter of Object.keys(ADAPTERS)) {
  describe(`${adapter}: streams`, () => {
    test("pass on chunk by chunk, unchanged", async () => {
      const chunks = {
        "text/event-stream": [": hi\r\n", "retry: 5\nid: 7\nda", "ta: not json\n\n"],
        "application/json": ['{"jsonrpc":"2.0",', ' "id":1,"result":{}}'],
        "text/plain": ["a", "b"],
      };
      for (const [type, pieces] of Object.entries(chunks)) {
        const { stream, response } = await startStream(
          await setUp(adapter),
          post("tools/call"),
          type,
        );
        const next = chunksOf(await response);
        for (const piece of pieces) {
          stream.write(piece);
          assert.equal(await next(), piece);
        }
        await next.cancel();
        await until(() => stream.cancelled);
      }
    });

    const carriers = {
      "a listen stream": post("subscriptions/listen"),
      "a tool call's stream": post("tools/call"),
      "a legacy GET": { method: "GET" },
    };
    for (const [name, init] of Object.entries(carriers)) {
      test(`a notification on ${name} is applied before it is passed on`, async () => {
        const site = await setUp(adapter);
        const { stream, response } = await startStream(site, init);
        const next = chunksOf(await response);
        await site.hits("tools/list");
        for (const message of [CHANGED, [PROGRESS, CHANGED]]) {
          assert.ok(await site.hits("tools/list"));
          stream.write(message);
          assert.equal(await next(), event(message));
          assert.ok(!(await site.hits("tools/list")));
        }
      });
    }

    test("a notification still counts after an event too long to look at", async () => {
      const site = await setUp(adapter);
      await site.hits("resources/read", { uri: "a:1" });
      await site.hits("resources/read", { uri: "a:2" });
      const { stream, response } = await startStream(site, post("tools/call"));
      const updated = {
        ...CHANGED,
        method: "notifications/resources/updated",
        params: { uri: "a:1" },
      };
      const pieces = [`data: "${"x".repeat(2 ** 21)}`, 'x"\n\n', event(updated)];
      pieces.forEach(stream.write);
      stream.end();
      assert.equal(await (await response).text(), pieces.join(""));
      assert.ok(!(await site.hits("resources/read", { uri: "a:1" })));
      assert.ok(await site.hits("resources/read", { uri: "a:2" }));
    });

    test("a client's notification is sent on, and never applied", async () => {
      const { server, send, hits } = await setUp(adapter);
      await hits("tools/list");
      server.answer = () => new Response(null, { status: 202 });
      const response = await send({ ...post("tools/list"), body: JSON.stringify(CHANGED) });
      assert.deepEqual([response.status, server.seen[1].message], [202, CHANGED]);
      assert.ok(await hits("tools/list"));
    });

    test("progress reaches the sender at once, and joiners do not wait for it to read", async () => {
      const site = await setUp(adapter);
      const { stream, response } = await startStream(site, post("tools/list", {}, { id: 1 }));
      const joiner = site.send(post("tools/list"));
      const messages = [PROGRESS, PROGRESS, PROGRESS, PROGRESS, answerTo(1)];
      stream.write(messages[0]);
      assert.equal(statusOf(await response), "mcp-cache; fwd=miss; detail=streamed");
      messages.slice(1).forEach(stream.write);
      stream.end();
      assert.deepEqual(await resultOf(joiner), TOOLS);
      assert.equal(await (await response).text(), messages.map(event).join(""));
      assert.ok(await site.hits("tools/list"));
      assert.equal(site.server.seen.length, 1);
    });

    test("a reply that follows its own change notification is not stored", async () => {
      const site = await setUp(adapter);
      const { stream, response } = await startStream(site, post("tools/list", {}, { id: 1 }));
      stream.write(event(CHANGED) + event(answerTo(1)));
      stream.end();
      assert.equal(await (await response).text(), event(CHANGED) + event(answerTo(1)));
      assert.ok(!(await site.hits("tools/list")));
    });

    test("a server's request is forwarded at once, and makes the reply unshareable", async () => {
      const site = await setUp(adapter);
      const { stream, response } = await startStream(site, post("tools/list", {}, { id: 1 }));
      site.server.answer = ({ id }) => reply(id, { tools: ["own"] });
      const joiner = site.send(post("tools/list"));
      const question = { jsonrpc: "2.0", id: 1, method: "roots/list" };
      stream.write(question);
      const next = chunksOf(await response);
      assert.equal(await next(), event(question));
      assert.deepEqual(await resultOf(joiner), { tools: ["own"] });
      stream.write(answerTo(1));
      assert.equal(await next(), event(answerTo(1)));
      assert.equal(site.cache.stats().entries, 0);
    });

    test("joiners finish when a sender stops reading or aborts", async () => {
      for (const aborts of [false, true]) {
        const site = await setUp(adapter);
        const sender = new AbortController();
        const init = post("tools/list", {}, { signal: sender.signal });
        const { stream, response } = await startStream(site, init);
        const joiner = site.send(post("tools/list"));
        stream.write(PROGRESS);
        const { body } = await response;
        await (aborts ? sender.abort() : body.cancel());
        assert.deepEqual(await resultOf(joiner), TOOLS);
        assert.ok(aborts ? site.server.seen[0].signal.aborted : stream.cancelled);
      }
    });

    test("a clear breaks off a reply that is already streaming", async () => {
      const site = await setUp(adapter);
      const { stream, response } = await startStream(site, post("tools/list"));
      stream.write(PROGRESS);
      const text = (await response).text();
      await site.cache.clear({ partition: "ann" });
      await assert.rejects(text, { code: "authority-changed" });
    });

    test("a stream that ends early is the client's to resume", async () => {
      const site = await setUp(adapter);
      const { stream, response } = await startStream(
        site,
        post("tools/list", {}, { legacy: true }),
      );
      stream.write("id: 1\ndata:\n\n");
      stream.end();
      assert.equal(await (await response).text(), "id: 1\ndata:\n\n");
    });

    test("a reply with no end is read no further than the limit", async () => {
      for (const type of ["application/json", "text/event-stream"]) {
        const { server, send } = await setUp(adapter, {}, { limits: { bytes: 10_000 } });
        let pulled = 0;
        const pull = (controller) => controller.enqueue(new Uint8Array(1000).fill(32), pulled++);
        server.answer = () =>
          new Response(new ReadableStream({ pull }), { headers: { "content-type": type } });
        const response = await send(post("tools/list"));
        await new Promise(setImmediate);
        assert.match(statusOf(response), /detail=too-large/);
        assert.ok(pulled < 20, `${pulled}`);
        await response.body.cancel();
      }
    });

    test("a connection that stays open after its reply is let go", async () => {
      const site = await setUp(adapter);
      const { stream, response } = await startStream(site, post("tools/list", {}, { id: 1 }));
      stream.write(answerTo(1));
      assert.deepEqual(await resultOf(response), TOOLS);
      await until(() => stream.cancelled);
    });

    test("the listener's state follows its stream, and droppedTtlMs with it", async () => {
      let last;
      const onReceipt = (receipt) => {
        last = receipt;
      };
      const site = await setUp(adapter, { droppedTtlMs: 100 }, { onReceipt });
      const state = async () => {
        await site.hits("prompts/list");
        return last.listener;
      };
      const { stream, response } = await startStream(site, post("subscriptions/listen", FILTER));
      const next = chunksOf(await response);
      assert.equal(await state(), "requested");
      for (const [message, expected] of [
        [ACKNOWLEDGED, "acknowledged"],
        [CHANGED, "healthy"],
      ]) {
        stream.write(message);
        await next();
        assert.equal(await state(), expected);
      }
      await site.hits("tools/list");
      site.clock.now += 100;
      assert.ok(await site.hits("tools/list"));
      stream.end();
      await next();
      assert.equal(await state(), "dropped");
      assert.ok(!(await site.hits("tools/list")));
      await startStream(site, post("subscriptions/listen", FILTER));
      assert.equal(await state(), "retrying");
      await (await startStream(site, { method: "GET" })).response;
      assert.equal(await state(), "healthy");
    });

    test("a sender who aborts without reading ends the server's stream", async () => {
      const site = await setUp(adapter);
      const sender = new AbortController();
      const init = post("resources/read", { uri: "a:b" }, { signal: sender.signal });
      const { stream, response } = await startStream(site, init);
      stream.write({ jsonrpc: "2.0", id: 1, method: "roots/list" });
      assert.match(statusOf(await response), /unshareable/);
      sender.abort();
      await until(() => site.server.seen[0].signal.aborted);
    });

    test("a joiner is let go once a reply that its sender is reading passes the limit", async () => {
      const site = await setUp(adapter, {}, { limits: { bytes: 1000 }, takeoverMs: 600_000 });
      const { stream, response } = await startStream(site, post("tools/list"));
      stream.write(PROGRESS);
      const next = chunksOf(await response);
      await next();
      const joined = site.send(post("tools/list"));
      const reading = next();
      await new Promise(setImmediate);
      stream.write(`data: ${"x".repeat(10_000)}`);
      await reading;
      assert.deepEqual((await resultOf(joined)).tools, []);
      await next.cancel();
    });
  });
}
