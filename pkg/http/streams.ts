import { type Bytes, concat } from "../bytes.js";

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
