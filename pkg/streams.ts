import { type Bytes, concat } from "./bytes.js";

export type ByteStream = ReadableStream<Uint8Array>;

const QUEUE_SIZE = 2 ** 30;

export interface Tap {
  /** Each chunk waits for this, and so does the end, which is `undefined`. */
  passing?(chunk: Uint8Array | undefined): unknown;
  /** Whether to read on although the consumer has not taken the last chunk. */
  readsAhead?(): boolean;
  /** The body has ended, broken off or been cancelled. It runs once, before the consumer knows. */
  ended?(failure?: { error: unknown }): void;
}

/** The same chunks as `body`. */
export function tap(body: ByteStream, hooks: Tap): ByteStream {
  const reader = body.getReader();
  let isOpen = true;
  const end = (failure?: { error: unknown }): void => {
    if (isOpen) hooks.ended?.(failure);
    isOpen = false;
    discard(reader);
  };
  const pull = async (out: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    try {
      const { value } = await reader.read();
      if (isOpen) await hooks.passing?.(value);
      if (!isOpen) return;
      if (value) return out.enqueue(value);
      end();
      out.close();
    } catch (error) {
      end({ error });
      out.error(error);
    }
  };
  // One chunk fills the queue, unless more are wanted. workerd would drop a chunk of size zero.
  const size = () => (hooks.readsAhead?.() ? 1 : QUEUE_SIZE);
  return new ReadableStream({ pull, cancel: () => end() }, { highWaterMark: QUEUE_SIZE, size });
}

/** A whole body, or `undefined` as soon as it passes `limit` or a chunk is not admitted. */
export async function readWithin(
  body: ByteStream | null,
  limit: number,
  admits = (_bytes: number) => true,
): Promise<Bytes | undefined> {
  const chunks: Uint8Array[] = [];
  const reader = body?.getReader();
  for (let size = 0; ; ) {
    const chunk = (await reader?.read())?.value;
    if (!chunk) return concat(chunks);
    size += chunk.length;
    if (size > limit || !admits(chunk.length)) return void discard(reader);
    chunks.push(chunk);
  }
}

/** Does not wait: cancelling one half of a cloned body resolves only when the other has ended. */
export function discard(body: { cancel(): Promise<void> } | null | undefined): void {
  body?.cancel().catch(() => {});
}
