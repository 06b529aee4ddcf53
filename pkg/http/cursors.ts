import { Recent } from "../session/recent.js";
import type { Session } from "../session/session.js";
import { cursorId, nextCursorId } from "../wasm/generated/core.js";
import type { RpcRequest } from "./message.js";

const REMEMBERED_PAGES = 1024;

/**
 * Finds the lists whose cursors lead in a circle. Such a server keeps the client's place by itself,
 * so no page of that list may come from the cache, not even the first.
 */
export class Cursors {
  /** From the hash of each page's cursor to that of its `nextCursor`. */
  readonly #next = new Recent<string>(REMEMBERED_PAGES);
  readonly #looping = new Set<string>();

  constructor(private readonly session: Session) {}

  loops(method: string): boolean {
    return this.#looping.has(method);
  }

  /** Notes a page, and tells whether its list loops. One from the cache is read only if it is new. */
  note({ method, subject }: RpcRequest, result: Uint8Array, isHit = false): boolean {
    const page = subject && cursorId(method, subject);
    if (!page || (isHit && this.#next.get(page) !== undefined)) return this.loops(method);
    let at: string | undefined = this.#next.set(page, nextCursorId(method, result));
    for (let steps = 0; at && at !== page && steps < REMEMBERED_PAGES; steps++)
      at = this.#next.get(at);
    if (at === page) this.found(method);
    return this.loops(method);
  }

  found(method: string): void {
    this.#looping.add(method);
    void this.session.outdated(method);
  }
}
