export type Bytes = Uint8Array<ArrayBuffer>;

/** Part of a body. Bytes may be the cache's own, so they are copied before anyone else has them. */
export type Piece = string | Uint8Array;

const encoder = /* @__PURE__ */ new TextEncoder();
const decoder = /* @__PURE__ */ new TextDecoder();

export const encode = (text: string): Bytes => encoder.encode(text);
export const decode = (bytes: Uint8Array): string => decoder.decode(bytes);

/** About twice as fast as `encode` on long text, but the view holds three times its size: drop it soon. */
export function encodeBriefly(text: string): Bytes {
  const room = new Uint8Array(3 * text.length);
  return room.subarray(0, encoder.encodeInto(text, room).written);
}

/** Always a copy. */
export function concat(parts: readonly Piece[]): Bytes {
  const pieces = parts.map((part) => (typeof part === "string" ? encode(part) : part));
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let offset = 0;
  for (const piece of pieces) {
    whole.set(piece, offset);
    offset += piece.length;
  }
  return whole;
}
