import type { Clock } from "../driver/clock.js";

/** The wall time at which every script begins. */
const EPOCH = 1e12;

interface Timer {
  readonly due: number;
  readonly task: () => void;
}

/** A clock that moves only when the script says so. */
export class ScriptClock implements Clock {
  #elapsed = 0;
  #wallAtStart = EPOCH;
  readonly #timers = new Set<Timer>();

  wall(): number {
    return this.#wallAtStart + this.#elapsed;
  }

  steady(): number {
    return this.#elapsed;
  }

  after(delayMs: number, task: () => void): () => void {
    const timer = { due: this.#elapsed + delayMs, task };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  shiftWall(ms: number): void {
    this.#wallAtStart += ms;
  }

  /** Fires each timer at its own time, and lets all that follows from it happen before the next. */
  async advance(ms: number, settle: () => Promise<void>): Promise<void> {
    const end = this.#elapsed + ms;
    for (;;) {
      const [next] = [...this.#timers].sort((a, b) => a.due - b.due);
      if (!next || next.due > end) break;
      this.#timers.delete(next);
      this.#elapsed = next.due;
      next.task();
      await settle();
    }
    this.#elapsed = end;
  }
}
