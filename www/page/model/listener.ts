import type { Client } from "@modelcontextprotocol/client";
import type { ListenerState } from "mcp-cache";

/** `off` until something needs the server; `unavailable` if it has no stream to offer. */
export type ListenerStatus = ListenerState | "off" | "unavailable";

const RETRY_MS = { first: 1_000, longest: 30_000 };
const ACKNOWLEDGE_MS = 5_000;

/** Keeps a `subscriptions/listen` stream open, and reports how that is going. */
export class Listener {
  /** While set, a broken stream stays broken. */
  paused = false;
  /** Aborting it ends the current stream, or the wait for the next. */
  #attempt = new AbortController();

  constructor(private readonly report: (status: ListenerStatus) => void) {}

  /** Resolves once the server has acknowledged, or the first attempt has failed. */
  async start(client: Client, retryMs = RETRY_MS.first): Promise<void> {
    this.stop();
    if (this.paused) return;
    const { tools, resources } = client.getServerCapabilities() ?? {};
    if (client.getProtocolEra() !== "modern" || !tools?.listChanged) {
      return this.report("unavailable");
    }
    const { signal } = this.#attempt;
    const filter = { toolsListChanged: true, resourcesListChanged: !!resources?.listChanged };
    this.report("requested");
    try {
      const stream = await client.listen(filter, { signal, timeout: ACKNOWLEDGE_MS });
      if (!stream.honoredFilter.toolsListChanged) return this.report("unavailable");
      this.report("acknowledged");
      this.report("healthy");
      stream.closed.then(() => this.#broke(client, signal, RETRY_MS.first));
    } catch {
      this.#broke(client, signal, retryMs);
    }
  }

  stop(): void {
    this.#attempt.abort();
    this.#attempt = new AbortController();
  }

  #broke(client: Client, signal: AbortSignal, retryMs: number): void {
    if (signal.aborted) return;
    this.report(this.paused ? "dropped" : "retrying");
    setTimeout(() => {
      if (!signal.aborted) this.start(client, Math.min(2 * retryMs, RETRY_MS.longest));
    }, retryMs);
  }
}
