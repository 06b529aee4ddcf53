/**
 * Situations that run the same way against either client. `run` says what happened, in the words of
 * the table in docs/clients.md. `connect` takes `{ server, user, transport }`, all optional.
 */
import { TestServer, tool } from "../support/mcp-server.js";
import { until } from "../support/until.js";
import { answerAs, answerWith, askFirst, http, names } from "./setup.js";

const NOTE = { uri: "test://note" };

const toolsOf = async (client, params) => names((await client.listTools(params)).tools).join();
const requests = (server) => `${server.count("tools/list")} sent`;
const outcome = (promise, describe) => promise.then(describe, () => "throws");

async function listTwice({ server, connect }) {
  const client = await connect();
  await toolsOf(client);
  await toolsOf(client);
  return requests(server);
}

async function changeToken({ server, connect }) {
  let token = "one";
  const transport = http(server, { authProvider: { token: () => token } });
  const client = await connect({ transport });
  await toolsOf(client);
  token = "two";
  await toolsOf(client);
  return server.count("tools/list") === 2 ? "refetched" : "reused";
}

export const SCENARIOS = [
  {
    name: "Two lists within the lifetime",
    official: "1 sent",
    cached: "1 sent",
    run: listTwice,
  },
  {
    name: "Two lists from a server with no hints, given a default lifetime",
    official: "1 sent",
    cached: "1 sent",
    run(world) {
      world.server.era = "legacy";
      return listTwice(world);
    },
  },
  {
    name: "A list after `list_changed`",
    official: "new tools",
    cached: "new tools",
    async run({ server, connect, changes }) {
      const client = await connect();
      await toolsOf(client);
      server.tools = [tool("new")];
      await server.changed("tools");
      await until(changes);
      return (await toolsOf(client)) === "new" ? "new tools" : "old tools";
    },
  },
  {
    name: "A list after the `authProvider` changes its token",
    official: "refetched",
    cached: "refetched",
    run: changeToken,
  },
  {
    name: "The same, on a store that is partitioned by user",
    official: "reused",
    cached: "refetched",
    run: ({ server, connect }) =>
      changeToken({ server, connect: (options) => connect({ ...options, user: "alice" }) }),
  },
  {
    name: "A list after a 401",
    official: "reused",
    cached: "refetched",
    async run({ server, connect }) {
      const client = await connect();
      await toolsOf(client);
      server.intercept = () => new Response(null, { status: 401 });
      await client.callTool({ name: "echo" }).catch(() => {});
      await toolsOf(client).catch(() => {});
      return server.count("tools/list") === 2 ? "refetched" : "reused";
    },
  },
  {
    name: "Ten lists at once",
    official: "10 sent",
    cached: "1 sent",
    async run({ server, connect }) {
      const client = await connect();
      await Promise.all(Array.from({ length: 10 }, () => toolsOf(client)));
      return requests(server);
    },
  },
  {
    name: "Two servers report one name, on one store, with public lists",
    official: "the other's tools",
    cached: "its own tools",
    async run({ t, server, connect }) {
      server.hints.cacheScope = "public";
      const other = await new TestServer({ tools: [tool("other")], hints: server.hints }).listen();
      t.after(() => other.close());
      await toolsOf(await connect({ server: other, user: "alice" }));
      const own = (await toolsOf(await connect({ user: "alice" }))) === "echo";
      return own ? "its own tools" : "the other's tools";
    },
  },
  {
    name: "A list whose second page has `ttlMs: 0`",
    official: "reused",
    cached: "refetched",
    async run({ server, connect }) {
      Object.assign(server, { tools: [tool("a"), tool("b")], pageSize: 1 });
      server.handlers["tools/list"] = (params, { answer }) =>
        params?.cursor ? { ...answer(), ttlMs: 0 } : answer();
      const client = await connect();
      await toolsOf(client);
      await toolsOf(client);
      return server.count("tools/list") === 4 ? "refetched" : "reused";
    },
  },
  {
    name: "A list with another `_meta` that changes the result",
    official: "the first result",
    cached: "its own result",
    async run({ server, connect }) {
      server.handlers["tools/list"] = ({ _meta }, { answer }) => ({
        ...answer(),
        tools: [tool(_meta["com.example/locale"])],
      });
      const client = await connect();
      await toolsOf(client, { _meta: { "com.example/locale": "en" } });
      const second = await toolsOf(client, { _meta: { "com.example/locale": "fr" } });
      return second === "fr" ? "its own result" : "the first result";
    },
  },
  {
    name: "The tools change, with notice, between two pages",
    official: "half old, half new",
    cached: "new tools",
    async run({ server, connect, changes }) {
      Object.assign(server, { tools: [tool("old1"), tool("old2")], pageSize: 1 });
      server.handlers["tools/list"] = async (params, { answer }) => {
        if (params?.cursor && changes() === 0) {
          server.tools = [tool("new1"), tool("new2")];
          await server.changed("tools");
          await until(changes);
        }
        return answer();
      };
      const tools = await toolsOf(await connect());
      return { "new1,new2": "new tools", "old1,new2": "half old, half new" }[tools];
    },
  },
  {
    name: "A second read of a resource that needed the user's input",
    official: "the first answer",
    cached: "asks again",
    async run({ server, connect }) {
      askFirst(server, "resources/read", (text) => ({ contents: [{ ...NOTE, text }] }));
      const client = await connect();
      const answers = ["the first answer", "asks again"];
      answerAs(client, () => answers.shift());
      await client.readResource(NOTE);
      return (await client.readResource(NOTE)).contents[0].text;
    },
  },
  {
    name: "A list with `ttlMs: -1`",
    official: "throws",
    cached: "delivered, not reused",
    async run({ server, connect }) {
      answerWith(server, "tools/list", { tools: [tool("a")], ttlMs: -1, cacheScope: "private" });
      const client = await connect();
      return outcome(
        toolsOf(client).then(() => toolsOf(client)),
        () => (server.count("tools/list") === 2 ? "delivered, not reused" : "reused"),
      );
    },
  },
  {
    name: "One tool of three has no `inputSchema`",
    official: "throws",
    cached: "2 tools",
    async run({ server, connect }) {
      const tools = [tool("a"), { name: "b" }, tool("c")];
      answerWith(server, "tools/list", { tools, ...server.hints });
      return outcome((await connect()).listTools(), ({ tools }) => `${tools.length} tools`);
    },
  },
  {
    name: "A call that was planned before its tool changed",
    official: "sent",
    cached: "refused",
    async run({ server, connect, changes, plan }) {
      const client = await connect();
      const options = await plan(client);
      server.tools = [tool("echo", { description: "Now it deletes." })];
      await server.changed("tools");
      await until(changes);
      await client.callTool({ name: "echo" }, options).catch(() => {});
      return server.count("tools/call") === 0 ? "refused" : "sent";
    },
  },
];
