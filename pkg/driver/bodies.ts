import type { Body } from "./body.js";

/** The bodies that the engine holds a claim on, by the names that it knows them by. */
export class Bodies {
  // Zero stands for no body.
  readonly #slots: (Body | undefined)[] = [undefined];
  readonly #free: number[] = [];

  add(body: Body): number {
    const id = this.#free.pop() ?? this.#slots.length;
    this.#slots[id] = body;
    return id;
  }

  get(id: number): Body {
    return this.#slots[id] as Body;
  }

  release(id: number): void {
    this.#slots[id] = undefined;
    this.#free.push(id);
  }
}
