import { setMember, type Tree } from "./tree.js";

const OBJECT = {};
const ARRAY = {};

/**
 * A JSON tree laid out flat, to make many copies from. Walking a large tree waits on memory at
 * every node, while this is read in order.
 */
export class Tape {
  /** A scalar is itself. A container is its marker and size, then its keys and values in turn. */
  readonly #cells: unknown[] = [];
  #at = 0;

  constructor(tree: unknown) {
    this.#record(tree);
  }

  copy(): unknown {
    this.#at = 1;
    return this.#container(this.#cells[0]);
  }

  #record(value: unknown): void {
    const cells = this.#cells;
    if (typeof value !== "object" || value === null) {
      cells.push(value);
    } else if (Array.isArray(value)) {
      cells.push(ARRAY, value.length);
      for (const item of value) this.#record(item);
    } else {
      const keys = Object.keys(value);
      cells.push(OBJECT, keys.length);
      for (const key of keys) {
        cells.push(key);
        this.#record((value as Tree)[key]);
      }
    }
  }

  #container(marker: unknown): unknown {
    const cells = this.#cells;
    const size = cells[this.#at++] as number;
    if (marker === ARRAY) {
      const items = new Array<unknown>(size);
      for (let index = 0; index < size; index++) items[index] = this.#value();
      return items;
    }
    const tree: Tree = {};
    for (let index = 0; index < size; index++)
      setMember(tree, cells[this.#at++] as string, this.#value());
    return tree;
  }

  #value(): unknown {
    const cell = this.#cells[this.#at++];
    return typeof cell === "object" && cell !== null ? this.#container(cell) : cell;
  }
}
