import { type CallToolResult, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { McpCache } from "mcp-cache";
import { CachedClient } from "mcp-cache/sdk";

export interface Account {
  readonly subject: string;
  /** By a short name without `__`, which goes in front of each tool's name. */
  readonly servers: Record<string, { url: string; token: string }>;
}

/** A tool as a model sees it. `call` is bound to the definition that the model was shown. */
export interface ModelTool {
  readonly name: string;
  readonly description: string | undefined;
  readonly inputSchema: object;
  call(input: Record<string, unknown>): Promise<CallToolResult>;
}

/** One user's clients, one for each server. */
export class Toolbox {
  readonly clients = new Map<string, CachedClient>();
  readonly #cache: McpCache;
  readonly #partition: string;

  constructor(cache: McpCache, { subject, servers }: Account) {
    this.#cache = cache;
    this.#partition = cache.derivePartition({ subject });
    for (const [name, { url, token }] of Object.entries(servers)) {
      const client = new CachedClient(
        { name: "react-example", version: "1.0.0" },
        {
          cache,
          namespace: url,
          partition: this.#partition,
          fallbackTtlMs: 10 * 60_000,
          keepStaleMs: 7 * 24 * 60 * 60_000,
          sessions: "shared",
          // Refetches after a change. The page hears of the result through the endpoint.
          listChanged: { tools: { onChanged() {} } },
        },
      );
      const authProvider = { token: async () => token };
      const transport = new StreamableHTTPClientTransport(new URL(url, location.href), {
        authProvider,
      });
      // Not awaited: what is cached can be used at once, and the rest waits for the connection.
      client.connect(transport).catch(console.warn);
      this.clients.set(name, client);
    }
  }

  /** The tools of every server that has any to give. Ask again on each of the model's turns. */
  async toolsForModel(): Promise<ModelTool[]> {
    const lists = [...this.clients].map(async ([server, client]) => {
      const { tools, digest } = await client.endpoint.catalog();
      return tools.map(
        ({ name, description, inputSchema }): ModelTool => ({
          name: `${server}__${name}`,
          description,
          inputSchema,
          call: (input) => client.callTool({ name, arguments: input }, { digest }),
        }),
      );
    });
    const outcomes = await Promise.allSettled(lists);
    return outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : []));
  }

  async logOut(): Promise<void> {
    const signOuts = [...this.clients.values()].map((client) =>
      client.endpoint.rotate(null).finally(() => client.close()),
    );
    // This also erases servers that the user had in the past.
    await Promise.all([...signOuts, this.#cache.clear({ partition: this.#partition })]);
  }
}
