import type { Catalog, Frozen, List, Tool } from "../types.js";
import { type Effect, type Reason, type Shape, toolDigests } from "../wasm/generated/core.js";
import { Unshared, WireResult } from "./lookup.js";
import { Tape } from "./tape.js";
import { capture, copy, equals, freeze, OVER_BUDGET, type Tree } from "./tree.js";

const encoder = /* @__PURE__ */ new TextEncoder();
const decoder = /* @__PURE__ */ new TextDecoder();

type Assemble = Extract<Effect, { type: "assemble" }>;

/** A reply as the engine takes it: its text, that less the items that it repeats, or why it has none. */
export type Intake = { body: Body } & (
  | { text: Uint8Array }
  | { envelope: Uint8Array }
  | { opaque: Reason }
);

/** One result on the JavaScript heap, as a frozen tree or as bytes. Views of it are made on demand. */
export class Body {
  /** Whether it is the very value that `send` gave, which the cache could not take in. */
  untouched = false;
  /** Where the value of `ttlMs` stands in the bytes. */
  ttlAt: readonly [number, number] | undefined;
  #tree: unknown;
  #bytes: Uint8Array | undefined;
  #copied = false;
  #tape: Tape | undefined;
  #restated: Tree | undefined;
  #assembly: Assemble | undefined;
  #list: List<readonly unknown[]> | undefined;
  #catalog: Catalog | undefined;

  static of(source: { tree: unknown } | { bytes: Uint8Array }): Body {
    const body = new Body();
    if ("tree" in source) body.#tree = source.tree;
    else body.#bytes = source.bytes;
    return body;
  }

  static untouched(value: unknown): Body {
    const body = Body.of(
      value instanceof WireResult
        ? value
        : { tree: value instanceof Unshared ? value.value : value },
    );
    body.untouched = true;
    return body;
  }

  /** Takes in what `send` gave, and keeps no hold on it. */
  static take(value: unknown, shape: Shape, maxBytes: number): Intake {
    const refuse = (opaque: Reason): Intake => ({ body: Body.untouched(value), opaque });
    if (value instanceof Unshared) return refuse("unshareable");
    if (value instanceof WireResult) {
      if (value.bytes.length > maxBytes) return refuse("too-large");
      // A view would keep the whole response alive, uncounted.
      const bytes = new Uint8Array(value.bytes);
      return { body: Body.of({ bytes }), text: bytes };
    }
    try {
      const tree = capture(value, maxBytes);
      if (typeof tree !== "object" || tree === null) return refuse("malformed-result");
      const text = encoder.encode(JSON.stringify(value));
      if (text.length > maxBytes) return refuse("too-large");
      return { body: Body.of(shape === "wire" ? { bytes: text } : { tree }), text };
    } catch (error) {
      return refuse(error === OVER_BUDGET ? "too-large" : "malformed-result");
    }
  }

  /** Takes in a reply that says just what this list does, with no copy and no serialising. */
  repeatedBy(value: unknown): Intake | undefined {
    const tree = this.tree() as Tree;
    if (!equals(tree, value)) return undefined;
    const envelope = JSON.stringify({ ...tree, [(this.#assembly as Assemble).field]: [] });
    return { body: Body.of({ tree }), envelope: encoder.encode(envelope) };
  }

  /** The frozen result. A restored body is parsed the first time, and gives up its bytes. */
  tree(): unknown {
    if (this.#bytes) {
      this.#tree = freeze(JSON.parse(decoder.decode(this.#bytes)));
      this.#bytes = undefined;
    }
    return this.#tree;
  }

  /** The frozen result with another value for `ttlMs`. */
  restated(ttlMs: number): Tree {
    if (this.#restated?.ttlMs !== ttlMs)
      this.#restated = Object.freeze({ ...(this.tree() as Tree), ttlMs });
    return this.#restated;
  }

  bytes(): Uint8Array {
    return this.#bytes ?? encoder.encode(JSON.stringify(this.#tree));
  }

  /** The JSON in pieces, with another value for `ttlMs`. */
  spliced(ttlMs: number | undefined): Uint8Array[] {
    const bytes = this.bytes();
    if (ttlMs === undefined || !this.ttlAt) return [bytes];
    const [start, end] = this.ttlAt;
    return [bytes.subarray(0, start), encoder.encode(String(ttlMs)), bytes.subarray(end)];
  }

  /** Makes a first page into the whole list. */
  assemble(assembly: Assemble, laterPages: Body[], sameAs: Body | undefined): void {
    this.#assembly = assembly;
    // A restored list is whole already, and may never need parsing.
    if (this.#bytes && !sameAs && laterPages.length === 0) return;
    const { nextCursor: _, ...list } = this.tree() as Tree;
    const items = (page: Body): unknown[] => (page.tree() as Tree)[assembly.field] as unknown[];
    if (sameAs) list[assembly.field] = items(sameAs);
    else if (laterPages.length > 0)
      list[assembly.field] = Object.freeze([this, ...laterPages].flatMap(items));
    this.#tree = Object.freeze(list);
  }

  /** Of a list. */
  get digest(): string | undefined {
    return this.#assembly?.digest;
  }

  list(): List<readonly unknown[]> {
    if (this.#list) return this.#list;
    const { field, digest, pages } = this.#assembly as Assemble;
    this.#list = Object.freeze({ items: (this.tree() as Tree)[field] as unknown[], digest, pages });
    return this.#list;
  }

  catalog(): Catalog {
    this.#catalog ??= catalogOf(
      this.list() as List<Frozen<Tool[]>>,
      (this.#assembly as Assemble).index,
    );
    return this.#catalog;
  }

  /** A copy of the result that the caller owns. */
  copy(): unknown {
    const tree = this.tree();
    if (this.untouched) return tree;
    // A tape pays only for a body that is copied again.
    if (this.#copied) this.#tape ??= new Tape(tree);
    this.#copied = true;
    return this.#tape ? this.#tape.copy() : copy(tree as Tree);
  }

  /** A copy of a list's items that the caller owns. */
  copyItems(): unknown[] {
    return (this.copy() as Tree)[(this.#assembly as Assemble).field] as unknown[];
  }
}

function catalogOf(
  { items: tools, digest, pages }: List<Frozen<Tool[]>>,
  index: Uint8Array,
): Catalog {
  let digests: Map<string | undefined, string | undefined> | undefined;
  const digestOf = (name: string): string | undefined => {
    digests ??= new Map(
      toolDigests(index).map((digest, position) => [tools[position]?.name, digest]),
    );
    return digests.get(name);
  };
  return Object.freeze({ tools, digest, pages, digestOf });
}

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
