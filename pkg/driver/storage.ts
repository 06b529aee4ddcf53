import type { Store } from "../stores/store.js";
import type { Effect } from "../wasm/generated/core.js";
import type { Body } from "./body.js";
import type { Clock } from "./clock.js";
import { Outstanding } from "./outstanding.js";
import { seal, type Unsealed, unseal } from "./seal.js";

export type StoreEffect = Extract<
  Effect,
  { type: "read" | "claim" | "write" | "delete" | "erase" }
>;

export interface Reading {
  readonly tokens: (Uint8Array | undefined)[];
  /** `undefined` where absent, `null` where damaged. */
  readonly records: (Unsealed | null | undefined)[];
}

export type StoreAnswer = Reading | "failed" | "timed-out";

const NOTHING: Reading = { tokens: [], records: [] };
const done = (_: unknown): Reading => NOTHING;

/** A write, then its orphan check, then the deletion that this may call for. */
const LONGEST_CHAIN = 3;

/** Performs store effects: in order where they share a key, and each within its time. */
export class Storage {
  readonly #pending = new Outstanding();
  /** Those of the pending effects that may add rows. */
  readonly #adding = new Outstanding();
  /** The latest write to each key that has not ended. */
  readonly #writes = new Map<string, Promise<void>>();

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly timeoutMs: number,
    private readonly wroteLate: (key: string) => void,
  ) {}

  /** Starts an effect, and calls `report` exactly once. `body` is a write's. */
  perform(
    effect: StoreEffect,
    body: Body | undefined,
    report: (answer: StoreAnswer) => void,
  ): void {
    const written = effect.type === "write" ? effect.record.key : undefined;
    const ended: Promise<void> = this.#run(effect, body).then((answer) => {
      if (written && this.#writes.get(written) === ended) this.#writes.delete(written);
      this.#pending.end(ticket);
      if (adding) this.#adding.end(adding);
      report(answer);
    });
    const ticket = this.#pending.start();
    const adding = (effect.type === "write" || effect.type === "claim") && this.#adding.start();
    if (written) this.#writes.set(written, ended);
  }

  /** Waits for the effects under way and for those that follow from them, but not for new work. */
  async drain(): Promise<void> {
    for (let link = 0; link < LONGEST_CHAIN && !this.#pending.isEmpty; link++) {
      await this.#settle(this.#pending);
    }
  }

  async close(): Promise<void> {
    await this.#within(this.timeoutMs, async () => done(await this.store.close?.()));
  }

  /** On Workers, an effect whose request has ended never does, so this wait has its own deadline. */
  #settle(effects: Outstanding): Promise<void> {
    const timeoutMs = LONGEST_CHAIN * this.timeoutMs;
    return effects.wait((ended) => this.#within(timeoutMs, () => ended.then(done)));
  }

  async #run(effect: StoreEffect, body: Body | undefined): Promise<StoreAnswer> {
    const { store } = this;
    switch (effect.type) {
      case "read": {
        const { tokens, records } = effect;
        const keys = [...tokens, ...records.map((record) => record.key)];
        return this.#after(keys, effect.timeoutMs, async () => {
          const values = bytesOf(await store.get(keys));
          const found = records.map((record, index) => {
            const value = values[tokens.length + index];
            return value && unseal(record, value);
          });
          return { tokens: values.slice(0, tokens.length), records: await Promise.all(found) };
        });
      }
      case "claim":
        return this.#within(effect.timeoutMs, async () => ({
          tokens: bytesOf(await store.add(effect.tokens)),
          records: [],
        }));
      case "write":
        return this.#write(effect, body as Body);
      case "delete":
        return this.#after(effect.keys, effect.timeoutMs, async () =>
          done(await store.delete(effect.keys)),
        );
      case "erase": {
        await this.#settle(this.#adding);
        let answer: StoreAnswer = NOTHING;
        for (const prefix of effect.prefixes) {
          answer = await this.#within(effect.timeoutMs, async () =>
            done(await store.deleteMatching({ ...effect.pattern, prefix })),
          );
          if (answer !== NOTHING) break;
        }
        return answer;
      }
    }
  }

  async #write(
    { record, header, ttlMs, timeoutMs }: Extract<Effect, { type: "write" }>,
    body: Body,
  ): Promise<StoreAnswer> {
    let overdue = false;
    const answer = await this.#after([record.key], timeoutMs, async () => {
      const value = await seal(record, { header, body: body.bytes() });
      if (overdue) return NOTHING;
      await this.store.put([{ key: record.key, value, ttlMs }]);
      if (overdue) this.wroteLate(record.key);
      return NOTHING;
    });
    overdue = true;
    return answer;
  }

  /** Runs `work` once earlier writes to `keys` have ended. */
  #after(keys: string[], timeoutMs: number, work: () => Promise<Reading>): Promise<StoreAnswer> {
    const earlier = keys.flatMap((key) => this.#writes.get(key) ?? []);
    if (earlier.length === 0) return this.#within(timeoutMs, work);
    const answer = this.#within(timeoutMs, () => Promise.all(earlier).then(work));
    if (timeoutMs < this.timeoutMs) return answer;
    return answer.finally(() => {
      // A write that has outlasted a whole timeout belongs to a request that has ended.
      for (const key of keys)
        if (earlier.some((write) => write === this.#writes.get(key))) this.#writes.delete(key);
    });
  }

  #within(timeoutMs: number, work: () => Promise<Reading>): Promise<StoreAnswer> {
    return new Promise((resolve) => {
      const stop = this.clock.after(timeoutMs, () => resolve("timed-out"));
      const finish = (answer: StoreAnswer): void => {
        stop();
        resolve(answer);
      };
      // The wrapper turns a store that throws into one that rejects.
      (async () => work())().then(finish, () => finish("failed"));
    });
  }
}

/** A host's own store may give anything at all. What is not bytes is absent. */
function bytesOf(values: unknown[]): (Uint8Array | undefined)[] {
  return Array.from(values, (value) =>
    ArrayBuffer.isView(value)
      ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
      : undefined,
  );
}
