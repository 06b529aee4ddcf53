/** What any request may hold without asking, so that large bodies never crowd out small ones. */
const FREE_BYTES = 64 * 1024;

/**
 * A Worker's request can die without running its `finally`, so a reservation also ends when no
 * bytes have moved for this long. It is how long `waitUntil` can keep a request alive.
 */
const IDLE_MS = 30_000;

/** One request's part of the `maxBytes` that `all` requests together may hold in memory. */
export class Reservation {
  #bytes = 0;
  #usedAt = 0;
  #refused = false;

  constructor(
    private readonly maxBytes: number,
    private readonly all: Set<Reservation>,
  ) {}

  /** Asks to hold this many bytes more. A refusal is final. */
  reserve(more: number): boolean {
    const bytes = this.#bytes + more;
    this.#refused ||= bytes > FREE_BYTES && bytes + this.#heldByOthers() > this.maxBytes;
    if (!this.#refused) this.#resize(bytes);
    return !this.#refused;
  }

  /** The client has read this many bytes. After a refusal nothing else holds them. */
  delivered(bytes: number): void {
    this.#resize(this.#refused ? Math.max(0, this.#bytes - bytes) : this.#bytes);
  }

  release(): void {
    this.#resize(0);
  }

  #heldByOthers(): number {
    const now = Date.now();
    let total = 0;
    for (const other of this.all) {
      if (now - other.#usedAt > IDLE_MS) this.all.delete(other);
      else if (other !== this) total += other.#bytes;
    }
    return total;
  }

  #resize(bytes: number): void {
    this.#bytes = bytes;
    if (bytes <= FREE_BYTES) return void this.all.delete(this);
    this.#usedAt = Date.now();
    this.all.add(this);
  }
}
