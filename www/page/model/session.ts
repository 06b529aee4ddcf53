import {
  type Endpoint,
  type EndpointSettings,
  McpCache,
  McpCacheError,
  type Principal,
  type Receipt,
  type Store,
} from "mcp-cache";
import { Connection } from "./connection.js";
import { explainFailure } from "./failure.js";
import { Listener, type ListenerStatus } from "./listener.js";
import { Observable } from "./observable.js";
import { FIRST_SNAPSHOT, NO_CONTENT, type Notice, type Snapshot } from "./snapshot.js";

/** Who is asking, and with which token. */
export interface Authority {
  readonly principal: Principal;
  readonly token: string | undefined;
}

export interface SessionOptions extends Pick<EndpointSettings, "fallbackTtlMs" | "droppedTtlMs"> {
  readonly url: string;
  readonly authority: Authority;
  readonly store?: Store;
}

const TIMELINE_LENGTH = 200;

/** On a busy machine, creating the database can outlast the default, and nothing would be stored. */
const STORE_TIMEOUT_MS = 5_000;

const CHANGED: Notice = {
  tone: "info",
  title: "The tools have changed",
  text: "The server or another tab said so. Look up again for the new list.",
};

/** One server behind a cache of its own, so that receipts and counts are that server's alone. */
export class Session {
  readonly url: string;
  readonly endpoint: Endpoint;
  readonly listener = new Listener((status) => this.#listenerChanged(status));
  readonly connection: Connection;
  #token: string | undefined;
  #queue: Promise<void> = Promise.resolve();
  #closed = false;

  private constructor(
    readonly cache: McpCache,
    readonly view: Observable<Snapshot>,
    { url, authority, fallbackTtlMs, droppedTtlMs }: SessionOptions,
  ) {
    this.url = url;
    this.#token = authority.token;
    this.connection = new Connection({
      url,
      token: () => this.#token,
      listener: this.listener,
      onRequest: () => view.set({ requestsSent: view.get().requestsSent + 1 }),
      onNotification: (notification) => this.endpoint.notify(notification),
    });
    this.endpoint = cache.endpoint({
      namespace: url,
      partition: cache.derivePartition(authority.principal),
      credential: () => this.#token,
      send: this.connection.send,
      fallbackTtlMs,
      droppedTtlMs,
    });
    this.endpoint.subscribe((state) => {
      if (state === "invalidated" && !view.get().busy) view.set({ notice: CHANGED });
    });
  }

  static async open(options: SessionOptions): Promise<Session> {
    const view = new Observable(FIRST_SNAPSHOT);
    const onReceipt = (receipt: Receipt): void => {
      const { timeline } = view.get();
      const entry = { id: (timeline[0]?.id ?? 0) + 1, at: Date.now(), receipt };
      view.set({ timeline: [entry, ...timeline].slice(0, TIMELINE_LENGTH) });
    };
    const { store } = options;
    const cache = await McpCache.open({ store, storeTimeoutMs: STORE_TIMEOUT_MS, onReceipt });
    return new Session(cache, view, options);
  }

  /** Runs actions one at a time, so that each can tell which receipts are its own. */
  run(action: () => Promise<Notice | undefined>): void {
    this.view.set({ busy: true });
    const turn = this.#queue.then(async () => {
      if (this.#closed) return;
      const notice = await action().catch((error: unknown) => this.#explain(error));
      // A reload straight after this must find the results in the store.
      await this.cache.flush();
      this.view.set({ notice, busy: this.#queue !== turn });
    });
    this.#queue = turn;
  }

  /** Switches user at once, ahead of any action that is waiting. `undefined` signs out. */
  rotate(authority: Authority | undefined): Promise<void> {
    this.#token = authority?.token;
    const erased = this.endpoint.rotate(
      authority ? this.cache.derivePartition(authority.principal) : null,
    );
    this.disconnect();
    this.view.set(NO_CONTENT);
    return erased;
  }

  disconnect(): void {
    this.connection.close();
    const { listener } = this.view.get();
    if (listener !== "off" && listener !== "unavailable") this.#listenerChanged("dropped");
  }

  /** Reads the catalog's lifetime again, which a gap in the listener may have shortened. */
  async readLifetime(): Promise<void> {
    this.view.set({ lifetime: await this.endpoint.peek().catch(() => undefined) });
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.connection.close();
    await this.cache.close();
  }

  #listenerChanged(status: ListenerStatus): void {
    if (status !== "off" && status !== "unavailable") this.endpoint.setListener(status);
    this.view.set({ listener: status });
    if (this.view.get().lifetime) this.readLifetime();
  }

  async #explain(error: unknown): Promise<Notice | undefined> {
    if (error instanceof McpCacheError && error.code === "authority-changed") return undefined;
    return explainFailure(error, this.url, this.#token);
  }
}
