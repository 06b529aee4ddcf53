import { checked } from "../errors.js";
import type { CacheOptions } from "../types.js";
import { Core, constants, type Effect, type Shape } from "../wasm/generated/core.js";
import { Bodies } from "./bodies.js";
import { Call, type Identified, type Job } from "./call.js";
import type { Clock } from "./clock.js";
import type { EffectContext, Event, Step } from "./context.js";
import { prepare, type Task } from "./effects.js";
import { Handles } from "./handles.js";
import { guarded, Observers } from "./observers.js";
import { Outstanding } from "./outstanding.js";
import { atMost } from "./promises.js";
import { Storage } from "./storage/storage.js";
import { Tabs } from "./tabs.js";

/** Every hit reads these, and a property is quicker to find than a key of a `Map`. */
function numbered<Name extends string>(names: Name[]): Record<Name, number> {
  return Object.setPrototypeOf(Object.fromEntries(names.map((name, index) => [name, index])), null);
}

/** Feeds the engine its events and has its effects performed. It owns promises and bodies. */
export class Driver implements EffectContext {
  /** The numbers by which the core's hit path knows cacheable methods and shapes. */
  readonly methods: Record<string, number>;
  readonly shapes: Record<Shape, number>;
  /** The core makes nothing of longer params or URIs, so they are not copied into its memory. */
  readonly maxKeyBytes: number;
  readonly bodies = new Bodies();
  readonly handles = new Handles();
  readonly calls = new Map<number, Call>();
  readonly fetches = new Map<number, { cancel(): void }>();
  readonly refreshes = new Outstanding();
  readonly observers: Observers;
  readonly storage: Storage | undefined;
  readonly tabs: Tabs | undefined;
  readonly #newCore: () => Core;
  #core: Core | undefined;
  #isClosed = false;
  #lastCall = 0;
  #retries = 0;
  #depth = 0;
  /** The namespaces that the steps under way may have changed, or `undefined` for any. */
  #changed: Set<string> | undefined = new Set();
  #settling: Promise<Error | undefined> | undefined;

  constructor(
    options: CacheOptions,
    readonly clock: Clock,
  ) {
    const settings = { ...options };
    const { store, onStoreError } = settings;
    const shared = store?.channel !== undefined;
    this.#newCore = () => new Core(settings, shared && Tabs.canLock);
    this.#core = checked(this.#newCore);
    const [methods, shapes, maxKeyBytes] = constants();
    this.methods = numbered(methods);
    this.shapes = numbered(shapes);
    this.maxKeyBytes = maxKeyBytes;
    this.observers = new Observers(options.onReceipt);
    if (!store) return;
    this.storage = new Storage(
      store,
      clock,
      this.core.storeTimeoutMs,
      this.core.backgroundTimeoutMs,
      {
        wroteLate: (key) => this.step((core) => core.wroteLate(key), { namespace: null }),
        failed: (error) => guarded(() => onStoreError?.(error)),
      },
    );
    if (!shared) return;
    this.tabs = new Tabs(store, clock, {
      received: (keys, written) => {
        this.step((core) => core.tabMessage(keys, written));
        this.observers.recheck(keys ?? []);
      },
      resumed: () => {
        this.step((core) => core.resumed());
        this.observers.recheck();
      },
    });
  }

  /** A closed cache holds no wasm memory, so it makes a closed core for each late use. */
  get core(): Core {
    if (this.#core) return this.#core;
    const core = this.#newCore();
    core.close();
    queueMicrotask(() => this.#freeIfClosed());
    this.#core = core;
    return core;
  }

  /** The core, with its clocks set. */
  get now(): Core {
    const { core, clock } = this;
    core.at(clock.wall(), clock.steady());
    return core;
  }

  step(
    event: Event,
    { call: current, error, namespace = current?.job?.namespace }: Step = {},
  ): void {
    // Effects name bodies and calls that a later step may release, so all are read before any runs.
    const tasks: Task[] = [];
    for (const effect of checked(() => event(this.now))) {
      const task = prepare(this, effect, error);
      if (task) tasks.push(task);
    }
    if (namespace === undefined) this.#changed = undefined;
    else if (namespace !== null) this.#changed?.add(namespace);
    this.#depth++;
    try {
      for (const { call, run } of tasks) if (call !== current) call.post(run);
      for (const { call, run } of tasks) if (call === current) run();
    } finally {
      if (--this.#depth === 0) this.#afterSteps();
    }
  }

  stepAs(call: Call, identified: Identified, event: Event, error?: unknown): void {
    const outer = call.identified;
    call.identified = identified;
    try {
      identified();
      this.step(event, { call, error });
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
    this.storage?.takeOver();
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

  abandon(call: Call, error: unknown): void {
    if (this.calls.delete(call.id)) this.step((core) => core.aborted(call.id), { call });
    call.fail(error);
  }

  /** Writes queued invalidations to the store, a burst as one call, and gives the error if any. */
  settle(): Promise<Error | undefined> {
    this.#settling ??= Promise.resolve().then(() => {
      this.#settling = undefined;
      return this.begin<undefined>((core, call) => core.settle(call)).catch((error) => error);
    });
    return this.#settling;
  }

  retryLater(delayMs: number): void {
    // The earlier timer is left to run out. On Workers, only its own request could clear it.
    const retry = ++this.#retries;
    const due = (): void => {
      if (retry === this.#retries && !this.#isClosed) this.#retry();
    };
    this.clock.after(delayMs, due, { unref: true });
  }

  /** Resolves when the store has what was fetched so far, or has taken longer than `storeTimeoutMs`. */
  async written(): Promise<void> {
    if (this.storage) await atMost(this.storage.drain(), this.core.storeTimeoutMs);
  }

  async flush(): Promise<void> {
    await this.#settling;
    await this.refreshes.wait((ended) => this.#atMost(this.core.takeoverMs, ended));
    this.#retry();
    await this.storage?.drain();
  }

  /** `last` is called just before the core is freed. */
  async close(last: () => void): Promise<void> {
    this.step((core) => core.close());
    await this.flush();
    this.observers.clear();
    this.tabs?.close();
    await this.storage?.close();
    last();
    this.#isClosed = true;
    this.#freeIfClosed();
  }

  #retry(): void {
    this.step((core) => core.flush(), { namespace: null });
  }

  #atMost(delayMs: number, ended: Promise<void>): Promise<void> {
    return new Promise(
      (resolve) => void ended.then(this.clock.after(delayMs, resolve)).then(resolve),
    );
  }

  #afterSteps(): void {
    const changed = this.#changed;
    this.#changed = new Set();
    this.observers.tell(changed);
    // Not at once, as whoever took this step may be about to use its handle again.
    if (this.#isClosed) queueMicrotask(() => this.#freeIfClosed());
  }

  #freeIfClosed(): void {
    if (!this.#isClosed || !this.#core?.isIdle()) return;
    this.handles.releaseAll();
    this.#core.free();
    this.#core = undefined;
  }
}
