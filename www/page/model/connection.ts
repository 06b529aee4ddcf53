import "./no-eval.js";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { Send } from "mcp-cache";
import { looseObject } from "zod";
import type { Listener } from "./listener.js";

export interface ConnectionOptions {
  readonly url: string;
  readonly token: () => string | undefined;
  readonly listener: Listener;
  readonly onRequest: () => void;
  readonly onNotification: (notification: { method: string; params?: unknown }) => void;
}

const TIMEOUT_MS = 15_000;

/** Adds no check to those that the client makes of a modern server's results anyway. */
const ANY_RESULT = looseObject({});

/** The official client, connected only once something needs the server. */
export class Connection {
  #client: Promise<Client> | undefined;

  constructor(private readonly options: ConnectionOptions) {}

  /** Below the client's own cache, which only its list and read methods use. */
  readonly send: Send = async (method, params, { signal }) => {
    const client = await this.open();
    return client.request({ method, params }, ANY_RESULT, { signal, timeout: TIMEOUT_MS });
  };

  /** Listens before it resolves, so that no change falls between a fetch and the stream. */
  open(): Promise<Client> {
    if (this.#client) return this.#client;
    const opening: Promise<Client> = this.#connect().then(
      async (client) => {
        if (this.#client === opening) await this.options.listener.start(client);
        return client;
      },
      (error: unknown) => {
        if (this.#client === opening) this.#client = undefined;
        throw error;
      },
    );
    this.#client = opening;
    return opening;
  }

  async listen(): Promise<void> {
    if (this.#client) await this.options.listener.start(await this.#client);
    else await this.open();
  }

  close(): void {
    this.options.listener.stop();
    this.#client?.then((client) => client.close()).catch(() => {});
    this.#client = undefined;
  }

  async #connect(): Promise<Client> {
    const { url, onRequest, onNotification } = this.options;
    const token = this.options.token();
    const client = new Client(
      { name: "mcp-cache-inspector", version: "1.0.0" },
      { versionNegotiation: { mode: "auto" } },
    );
    client.fallbackNotificationHandler = async (notification) => onNotification(notification);
    const transport = new StreamableHTTPClientTransport(new URL(url), {
      requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} },
      fetch: (input, init) => {
        onRequest();
        return fetch(input, init);
      },
    });
    await client.connect(transport, { timeout: TIMEOUT_MS });
    return client;
  }
}
