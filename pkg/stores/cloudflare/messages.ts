/** A call to an object, or its reply, carries 32 MiB at most. This leaves room for the keys. */
const MESSAGE_BYTES = 24 * 1024 * 1024;

/** Takes items for as long as they fit in one message, and always the first. */
export function fitting<T>(items: Iterable<T>, sizeOf: (item: T) => number): T[] {
  const taken: T[] = [];
  let bytes = 0;
  for (const item of items) {
    bytes += sizeOf(item);
    if (bytes > MESSAGE_BYTES && taken.length > 0) break;
    taken.push(item);
  }
  return taken;
}
