import type { Clock } from "../driver/clock.js";
import { toRegExp } from "../stores/keys.js";
import type { KeyPattern, Row, Store } from "../stores/store.js";

/** A store whose rows expire by the script's clock, and that the script can take down. */
export class ScriptStore implements Store {
  down = false;
  readonly #held = new Map<string, { value: Uint8Array; expires: number }>();

  constructor(private readonly clock: Clock) {}

  get #rows() {
    if (this.down) throw new Error("The store is down.");
    return this.#held;
  }

  #read(key: string): Uint8Array | undefined {
    const row = this.#rows.get(key);
    return row && this.clock.steady() < row.expires ? row.value : undefined;
  }

  #write({ key, value, ttlMs }: Row): Uint8Array {
    this.#rows.set(key, { value, expires: this.clock.steady() + ttlMs });
    return value;
  }

  async get(keys: readonly string[]): Promise<(Uint8Array | undefined)[]> {
    return keys.map((key) => this.#read(key));
  }

  async put(rows: readonly Row[]): Promise<void> {
    for (const row of rows) this.#write(row);
  }

  async add(rows: readonly Row[]): Promise<Uint8Array[]> {
    return rows.map((row) => this.#read(row.key) ?? this.#write(row));
  }

  async delete(keys: readonly string[]): Promise<void> {
    for (const key of keys) this.#rows.delete(key);
  }

  deleteMatching(pattern: KeyPattern): Promise<void> {
    const matcher = toRegExp(pattern);
    return this.delete([...this.#rows.keys()].filter((key) => matcher.test(key)));
  }
}
