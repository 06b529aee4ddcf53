import { createParser } from "eventsource-parser";
import { concat, encode } from "../bytes.js";
import { type ByteStream, type Tap, tap } from "../streams.js";

/** Looks at a response's messages as they pass. */
export interface Watcher extends Omit<Tap, "passing"> {
  /** The size past which a message passes unseen. */
  readonly limit: number;
  /** The message's last bytes wait for this. */
  message(text: Uint8Array): unknown;
  /** An event with this id has passed. */
  event?(id: string): unknown;
  /** The server has said how long to wait before resuming. */
  retry?(ms: number): unknown;
  /** Asked before each chunk is looked at. After `false`, all the rest passes unseen. */
  admits?(bytes: number): boolean;
}

/** Takes a chunk, or `undefined` at the end, and gives the messages that this completes. */
type Splitter = (chunk: Uint8Array | undefined) => Uint8Array[];

/** The form of a body that can hold messages. */
export function formatOf(response: Response): "json" | "events" | undefined {
  // Clients look for these anywhere in the header.
  const type = (response.body && response.headers.get("content-type")?.toLowerCase()) ?? "";
  if (type.includes("text/event-stream")) return "events";
  return type.includes("application/json") ? "json" : undefined;
}

/** The body of a response that has a format. Each chunk is passed on once `watcher` has seen it. */
export function relay(response: Response, watcher: Watcher): ByteStream {
  let split = formatOf(response) === "json" ? wholeBody(watcher.limit) : events(watcher);
  const passing = (chunk: Uint8Array | undefined) => {
    if (chunk && watcher.admits?.(chunk.length) === false) split = () => [];
    return Promise.all(split(chunk).map(watcher.message));
  };
  return tap(response.body as ByteStream, { ...watcher, passing });
}

function wholeBody(limit: number): Splitter {
  const chunks: Uint8Array[] = [];
  let size = 0;
  return (chunk) => {
    size += chunk?.length ?? 0;
    if (size > limit) chunks.length = 0;
    else if (chunk) chunks.push(chunk);
    else return [concat(chunks.splice(0))];
    return [];
  };
}

function events(watcher: Watcher): Splitter {
  const decoder = new TextDecoder();
  const messages: Uint8Array[] = [];
  let overflowed = false;
  const parser = createParser({
    maxBufferSize: watcher.limit,
    onRetry: watcher.retry,
    onEvent({ event = "message", data, id }) {
      if (id) watcher.event?.(id);
      // A legacy stream may open with an empty event, only to give the client an id to resume from.
      if (event === "message" && data !== "") messages.push(encode(data));
    },
    onError: ({ type }) => (overflowed ||= type === "max-buffer-size-exceeded"),
  });
  return (chunk) => {
    if (chunk) parser.feed(decoder.decode(chunk, { stream: true }));
    // The rest of the long line then reads as an unknown field, and later events are seen again.
    if (overflowed) parser.reset();
    overflowed = false;
    return messages.splice(0);
  };
}
