import { checked, McpCacheError } from "../errors.js";
import type { CacheOptions } from "../types.js";
import { Core, constants, type Effect, type Shape } from "../wasm/generated/core.js";
import { Bodies } from "./bodies.js";
import { Call, type Identified, type Job } from "./call.js";
import type { Clock } from "./clock.js";
import { prepare, type Task } from "./effects.js";
import type { Fetch } from "./fetch.js";
import { Observers } from "./observers.js";
import { Storage } from "./storage.js";
import { Tabs } from "./tabs.js";

/** Tells the engine of one thing that happened. */
export type Event = (core: Core) => Effect[];

function numbered(names: string[]): Map<string, number> {
  return new Map(names.map((name, index) => [name, index]));
}

/** Feeds the engine its events and has its effects performed. It owns promises and bodies. */
export class Driver {
  readonly core: Core;
  /** The numbers by which the core's hit path knows cacheable methods and shapes. */
  readonly methods: ReadonlyMap<string, number>;
  readonly shapes: Record<Shape, number>;
  /** The core makes nothing of longer params or URIs, so they are not copied into its memory. */
  readonly maxKeyBytes: number;
  readonly bodies = new Bodies();
  readonly calls = new Map<number, Call>();
  readonly fetches = new Map<number, Fetch>();
  readonly observers: Observers;
  readonly storage: Storage | undefined;
  readonly tabs: Tabs | undefined;
  #lastCall = 0;
  #depth = 0;
  #settling: Promise<boolean> | undefined;

  constructor(
    options: CacheOptions,
    readonly clock: Clock,
  ) {
    const { store } = options;
    const shared = store?.channel !== undefined;
    this.core = checked(() => new Core(options, shared && Tabs.canLock));
    const [methods, shapes, maxKeyBytes] = constants();
    this.methods = numbered(methods);
    this.shapes = Object.fromEntries(numbered(shapes)) as Record<Shape, number>;
    this.maxKeyBytes = maxKeyBytes;
    this.observers = new Observers(options.onReceipt);
    if (!store) return;
    this.storage = new Storage(store, clock, this.core.storeTimeoutMs, (key) =>
      this.step((core) => core.wroteLate(key)),
    );
    if (!shared) return;
    this.tabs = new Tabs(store, clock, {
      heard: (keys, written) => {
        this.step((core) => core.heard(keys, written));
        this.observers.recheck(keys ?? []);
      },
      resumed: () => {
        this.step((core) => core.resumed());
        this.observers.recheck();
      },
    });
  }

  /** The core, with its clocks set. */
  get now(): Core {
    this.core.at(this.clock.wall(), this.clock.steady());
    return this.core;
  }

  /**
   * Applies an event. `current` is the call in whose context this runs, if any, and `error` is the
   * one that the event reports.
   */
  step(event: Event, current?: Call, error?: unknown): void {
    // Effects name bodies and calls that a later step may release, so all are read before any runs.
    const tasks: Task[] = [];
    for (const effect of checked(() => event(this.now))) {
      const task = prepare(this, effect, error);
      if (task) tasks.push(task);
    }
    this.#depth++;
    try {
      for (const { call, run } of tasks) if (call !== current) call.post(run);
      for (const { call, run } of tasks) if (call === current) run();
    } finally {
      if (--this.#depth === 0) this.observers.tell();
    }
  }

  /** Applies an event for a call whose identity has just been read. */
  stepAs(call: Call, identified: Identified, event: Event, error?: unknown): void {
    const outer = call.identified;
    call.identified = identified;
    try {
      identified();
      this.step(event, call, error);
    } finally {
      call.identified = outer;
    }
  }

  /** Starts a call, which an effect will end unless `signal` does. */
  begin<T>(
    event: (core: Core, call: number) => Effect[],
    job?: Job,
    signal?: AbortSignal,
  ): Promise<T> {
    this.#lastCall = (this.#lastCall + 1) >>> 0;
    const call = new Call(this.#lastCall, job);
    this.calls.set(call.id, call);
    const abort = (): void => this.abandon(call, signal?.reason);
    signal?.addEventListener("abort", abort);
    try {
      this.stepAs(call, job?.identified ?? (() => {}), (core) => event(core, call.id));
    } catch (error) {
      this.calls.delete(call.id);
      call.fail(error);
    }
    const result = call.result as Promise<T>;
    return signal ? result.finally(() => signal.removeEventListener("abort", abort)) : result;
  }

  /** Fails one caller, and leaves the others as they are. */
  abandon(call: Call, error: unknown): void {
    if (this.calls.delete(call.id)) this.step((core) => core.aborted(call.id), call);
    call.fail(error);
  }

  /** Writes queued invalidations to the store, and tells whether that worked. A burst is one write. */
  settle(): Promise<boolean> {
    this.#settling ??= Promise.resolve().then(() => {
      this.#settling = undefined;
      return this.begin<boolean>((core, call) => core.settle(call));
    });
    return this.#settling;
  }

  async flush(): Promise<void> {
    await this.#settling;
    this.step((core) => core.flush());
    await this.storage?.drain();
  }
}

/** Rejects unless the store followed. */
export async function written(outcome: Promise<unknown>): Promise<void> {
  if (await outcome) return;
  throw new McpCacheError(
    "store-failed",
    "The store failed or timed out. The change holds in this cache, but others on the same store may not see it. Call again once the store is back.",
  );
}
