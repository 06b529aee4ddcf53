import type { Shape } from "../wasm/generated/core.js";
import type { Body } from "./body.js";

/** What the driver needs from the endpoint side of a call. */
export interface Job {
  readonly shape: Shape;
  readonly namespace: string;
  /** Gives a promise if a fetch has to wait for a connection. */
  connect(signal: AbortSignal): Promise<unknown> | undefined;
  /** Sends the call's cacheable request, at `cursor` if there is one. */
  fetch(cursor: string | undefined, signal: AbortSignal): unknown;
  /** Sends the request as the caller gave it. */
  pass(): Promise<unknown>;
  /** Validates a tool call's arguments, throwing if they are wrong, and sends it. */
  dispatch(catalog: Body, position: number): Promise<unknown>;
  /** Starts the refresh that follows a stale hit. */
  revalidate(): void;
  /** Reports what the error of a fetch shows, beyond its JSON-RPC code. */
  failed(error: unknown): void;
  /** Whether that error may fail the calls of other endpoints that joined. */
  isShareable(error: unknown): boolean;
  /** Who was asking when the call began. */
  readonly identified: Identified;
  /** Reads the credential and context again. */
  reread(): Identified | Promise<Identified>;
}

/** Tells the engine who is asking. Call it right before the event that it is for. */
export type Identified = () => void;

/**
 * One caller's promise, and a way to run tasks in that caller's own async context.
 *
 * On Workers, timers and I/O belong to the request that started them, and die with it. So whatever
 * is done for a caller must start from a promise that the caller made.
 */
export class Call {
  readonly result: Promise<unknown>;
  /** Set during a step for which the caller's identity has just been read. */
  identified: Identified | undefined;
  #resolve!: (value: unknown) => void;
  #reject!: (error: unknown) => void;
  #tasks: (() => void)[] = [];
  #wake!: () => void;
  #stopWaiting: (() => void) | undefined;

  constructor(
    readonly id: number,
    readonly job?: Job,
  ) {
    this.result = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    this.#listen();
  }

  /** Runs `task` soon, in the caller's context. This works after the call has ended too. */
  post(task: () => void): void {
    this.#tasks.push(task);
    this.#wake();
  }

  /** Replaces the call's timer with the one that `stop` cancels. */
  waitWith(stop: (() => void) | undefined): void {
    this.#stopWaiting?.();
    this.#stopWaiting = stop;
  }

  /** Ends the call with what `outcome` returns or throws. */
  end(outcome: () => unknown): void {
    this.waitWith(undefined);
    try {
      const value = outcome();
      // Followed by hand, so that its rejection is handled even if an abort has ended the call.
      if (value instanceof Promise) value.then(this.#resolve, this.#reject);
      else this.#resolve(value);
    } catch (error) {
      this.#reject(error);
    }
  }

  fail(error: unknown): void {
    this.waitWith(undefined);
    this.#reject(error);
  }

  #listen(): void {
    void new Promise<void>((wake) => {
      this.#wake = wake;
    }).then(() => {
      this.#listen();
      for (const task of this.#tasks.splice(0)) task();
    });
  }
}
