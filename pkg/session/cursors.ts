import { afterPage } from "../wasm/generated/core.js";
import type { Session } from "./session.js";

/** Shows the core the pages that clients ask for one by one, and keeps the lists that it finds to loop. */
export class Cursors {
  /** The core's own. */
  #links: Uint8Array = new Uint8Array();
  /** Each hit gives the same bytes, which are read once. */
  readonly #noted = new WeakSet<Uint8Array>();
  readonly #looping = new Set<string>();

  constructor(private readonly session: Session) {}

  loops(method: string): boolean {
    return this.#looping.has(method);
  }

  /** `cursor` is JSON text, or empty for a first page. */
  note(method: string, cursor: string, result: Uint8Array): void {
    if (!cursor || this.#noted.has(result)) return;
    this.#noted.add(result);
    const links = afterPage(this.#links, method, cursor, result);
    if (links) this.#links = links;
    else this.found(method);
  }

  found(method: string): void {
    this.#looping.add(method);
    void this.session.outdated(method);
  }
}
