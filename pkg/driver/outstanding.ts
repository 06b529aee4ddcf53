/**
 * Work under way, to wait for. A waiter follows one promise of its own, however much there is: on
 * Workers, following another request's promise is costly, and every request may be waiting.
 */
export class Outstanding {
  /** In the order of their start. */
  readonly #tickets = new Set<number>();
  readonly #waiters = new Set<{ readonly last: number; readonly wake: () => void }>();
  #last = 0;

  get isEmpty(): boolean {
    return this.#tickets.size === 0;
  }

  start(): number {
    this.#tickets.add(++this.#last);
    return this.#last;
  }

  end(ticket: number): void {
    this.#tickets.delete(ticket);
    const [oldest = Number.POSITIVE_INFINITY] = this.#tickets;
    for (const waiter of this.#waiters) {
      if (waiter.last >= oldest) break;
      this.#waiters.delete(waiter);
      waiter.wake();
    }
  }

  /** Waits for what has started so far. What outlasts `deadline` is given up for good. */
  async wait(deadline: (ended: Promise<void>) => Promise<unknown>): Promise<void> {
    if (this.isEmpty) return;
    const last = this.#last;
    await deadline(new Promise((wake) => this.#waiters.add({ last, wake })));
    for (const ticket of this.#tickets) {
      if (ticket > last) break;
      this.end(ticket);
    }
  }
}
