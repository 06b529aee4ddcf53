/** A row of `length` bytes, each `fill`. */
export function row(key, { fill = 1, length = 1, ttlMs = 3_600_000 } = {}) {
  return { key, value: new Uint8Array(length).fill(fill), ttlMs };
}

/** Those of `keys` that the store holds. */
export async function held(store, keys) {
  const values = await store.get(keys);
  return keys.filter((_, index) => values[index] !== undefined);
}
