import { Client } from "@modelcontextprotocol/client";
import { type CacheOptions, type Endpoint, McpCache } from "mcp-cache";
import { CachedClient } from "mcp-cache/sdk";
import { type CannedServer, CLIENT_INFO, CLIENT_OPTIONS } from "../server.js";

const IDENTITY = { namespace: "bench", partition: "user", credential: () => "token" };

/** Sets up each contender against one server, and closes them together. */
export class Rig {
  readonly #open: { close(): Promise<void> }[] = [];

  constructor(readonly server: CannedServer) {}

  async cache(options?: CacheOptions): Promise<McpCache> {
    const cache = await McpCache.open(options);
    this.#open.push(cache);
    return cache;
  }

  async endpoint(options?: CacheOptions): Promise<Endpoint> {
    return (await this.cache(options)).endpoint({ ...IDENTITY, send: this.server.send });
  }

  async peer(): Promise<Client> {
    return this.#connect(new Client(CLIENT_INFO, CLIENT_OPTIONS));
  }

  async dropIn(): Promise<CachedClient> {
    return this.#connect(
      new CachedClient(CLIENT_INFO, { ...CLIENT_OPTIONS, cache: await this.cache(), ...IDENTITY }),
    );
  }

  async close(): Promise<void> {
    for (const opened of this.#open.reverse()) await opened.close();
  }

  #connect<C extends Client>(client: C): Promise<C> {
    this.#open.push(client);
    return this.server.connect(client);
  }
}
