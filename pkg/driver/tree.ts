/** Copies of JSON trees. A hand-written walk is several times faster than a trip through text. */

export type Tree = Record<string, unknown>;

/** Thrown by `capture` for a value whose JSON must be over the budget. */
export const OVER_BUDGET: unique symbol = /* @__PURE__ */ Symbol("over budget");

export function isPlain(value: unknown): value is Tree {
  return (
    typeof value === "object" &&
    value !== null &&
    (Object.getPrototypeOf(value) ?? Object.prototype) === Object.prototype
  );
}

/** Plain assignment would take `__proto__` for the prototype. */
export function setMember(tree: Tree, key: string, value: unknown): void {
  if (key !== "__proto__") tree[key] = value;
  else
    Object.defineProperty(tree, key, {
      value,
      enumerable: true,
      writable: true,
      configurable: true,
    });
}

/** A copy of a JSON tree that the caller owns. */
export function copy(value: object): unknown {
  if (Array.isArray(value)) {
    const items = new Array<unknown>(value.length);
    for (let index = 0; index < value.length; index++) {
      const item: unknown = value[index];
      items[index] = typeof item === "object" && item !== null ? copy(item) : item;
    }
    return items;
  }
  const tree: Tree = {};
  for (const key in value) {
    const member = (value as Tree)[key];
    setMember(tree, key, typeof member === "object" && member !== null ? copy(member) : member);
  }
  return tree;
}

/**
 * A deeply frozen copy of what `value` would be after a trip through JSON.
 * Throws `OVER_BUDGET` early for a huge value, and whatever `JSON.stringify` would throw.
 */
export function capture(value: unknown, maxBytes: number): unknown {
  let budget = maxBytes;

  function visit(value: unknown): unknown {
    budget -= typeof value === "string" ? value.length : 1;
    if (budget < 0) throw OVER_BUDGET;
    if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
    if (typeof value === "number") return Number.isFinite(value) ? value : null;
    if (Array.isArray(value)) {
      const items = new Array<unknown>(value.length);
      for (let index = 0; index < value.length; index++) items[index] = visit(value[index]) ?? null;
      return Object.freeze(items);
    }
    if (!isPlain(value)) {
      const text: string | undefined = JSON.stringify(value);
      return text === undefined ? undefined : visit(JSON.parse(text));
    }
    const tree: Tree = { ...value };
    for (const key in tree) {
      const member = tree[key];
      budget -= key.length;
      const captured = visit(member);
      if (captured === undefined) delete tree[key];
      else if (captured !== member) tree[key] = captured;
    }
    return Object.freeze(tree);
  }

  return visit(value);
}

/** Freezes a tree that nobody else holds. */
export function freeze<T extends object>(tree: T): T {
  if (Array.isArray(tree)) {
    for (const item of tree) if (typeof item === "object" && item !== null) freeze(item);
  } else {
    for (const key in tree) {
      const member = tree[key];
      if (typeof member === "object" && member !== null) freeze(member);
    }
  }
  return Object.freeze(tree);
}

/** Whether `value` is plainly the same JSON as `tree`, in any order of keys. */
export function equals(tree: unknown, value: unknown): boolean {
  if (typeof tree !== "object" || tree === null) return tree === value;
  if (Array.isArray(tree)) {
    return (
      Array.isArray(value) &&
      tree.length === value.length &&
      tree.every((item, index) => equals(item, value[index]))
    );
  }
  if (!isPlain(value)) return false;
  let members = 0;
  for (const key in value) {
    if (!Object.hasOwn(tree, key) || !equals((tree as Tree)[key], value[key])) return false;
    members++;
  }
  return members === Object.keys(tree).length;
}
