/** The driver's only source of time, so that a replay can supply its own. */
export interface Clock {
  wall(): number;
  steady(): number;
  /** Runs `task` after a delay, unless the function that it returns is called first. */
  after(delayMs: number, task: () => void): () => void;
}

/** An option of `McpCache.open` for this package's own use. */
export const CLOCK: unique symbol = /* @__PURE__ */ Symbol("clock");

export function systemClock(now: (() => number) | undefined): Clock {
  const timer = performance;
  return {
    wall: now ?? (() => Date.now()),
    steady: () => timer.now(),
    after(delayMs, task) {
      const timeout = setTimeout(task, delayMs);
      return () => clearTimeout(timeout);
    },
  };
}
