import type { Receipt } from "../wasm/generated/core.js";

/** Runs a host's callback. Its failure is the host's to see, and no caller's. */
export function guarded(callback: () => void): void {
  try {
    callback();
  } catch (error) {
    console.error("mcp-cache: a listener threw.", error);
  }
}

/** An endpoint with subscribers. */
export interface Watcher {
  /** Tells the subscribers if the catalog or its state has changed. */
  check(): void;
  /** Asks the store what has happened, unless `keys` are news of something else. */
  recheck(keys?: unknown): void;
}

/** Those who hear of what the engine did, once a step and all that it set off are over. */
export class Observers {
  readonly watchers = new Set<Watcher>();
  readonly #receipts: Receipt[] = [];

  constructor(private readonly onReceipt: ((receipt: Receipt) => void) | undefined) {}

  queue(receipt: Receipt): void {
    this.#receipts.push(receipt);
  }

  recheck(keys?: unknown): void {
    for (const watcher of this.watchers) guarded(() => watcher.recheck(keys));
  }

  tell(): void {
    for (let receipt = this.#receipts.shift(); receipt; receipt = this.#receipts.shift()) {
      const told = receipt;
      guarded(() => this.onReceipt?.(told));
    }
    for (const watcher of this.watchers) guarded(() => watcher.check());
  }
}
