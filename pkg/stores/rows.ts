import type { Row } from "./store.js";

/** A structured clone of a view takes all of the buffer behind it, so a view is copied first. */
export function forCloning({ key, value, ttlMs }: Row): Row {
  const isWhole = value.length === value.buffer.byteLength;
  return { key, value: isWhole ? value : new Uint8Array(value), ttlMs };
}
