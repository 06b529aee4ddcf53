export type Bytes = Uint8Array<ArrayBuffer>;

/** Part of a body. Bytes may be the cache's own, so they are copied before anyone else has them. */
export type Piece = string | Uint8Array;

const encoder = /* @__PURE__ */ new TextEncoder();
const decoder = /* @__PURE__ */ new TextDecoder();

export const encode = (text: string): Bytes => encoder.encode(text);
export const decode = (bytes: Uint8Array): string => decoder.decode(bytes);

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

/** A whole body, or `undefined` as soon as it passes `limit`. */
export async function readWithin(
  body: ReadableStream<Uint8Array> | null,
  limit: number,
): Promise<Bytes | undefined> {
  const chunks: Uint8Array[] = [];
  const reader = body?.getReader();
  for (let size = 0; size <= limit; ) {
    const chunk = (await reader?.read())?.value;
    if (!chunk) return concat(chunks);
    chunks.push(chunk);
    size += chunk.length;
  }
  discard(reader);
  return undefined;
}

/** Does not wait: cancelling one half of a cloned body resolves only when the other has ended. */
export function discard(body: { cancel(): Promise<void> } | null | undefined): void {
  body?.cancel().catch(() => {});
}
