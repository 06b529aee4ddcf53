import { decode, encode } from "../bytes.js";
import type { ByteStream } from "../streams.js";
import type { RpcRequest } from "./message.js";

const SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId";
const BLANK_LINE = /\n\r?\n$/;

/** Tells a client of the changes that refreshes find, on its own notification stream. */
export class Notices {
  /** The kinds of list whose change no stream has carried yet. */
  readonly #pending = new Set<string>();
  /** Each writes a notification if it can now, and tells whether it did. */
  readonly #streams = new Set<(kind: string) => boolean>();

  /** A refresh has found that a stale result, which the client has, is out of date. */
  readonly changed = (method: string): void => {
    if (method.endsWith("/list")) this.#pending.add(method.slice(0, method.indexOf("/")));
    this.#flush();
  };

  /** The same stream, with our notifications between its events. A legacy one has no `listen`. */
  carry(body: ByteStream, listen?: RpcRequest): ByteStream {
    const filter = JSON.parse(listen?.subject || "null");
    const params = listen && { _meta: { [SUBSCRIPTION]: JSON.parse(listen.id) } };
    // A modern stream must open with its acknowledgement.
    let tail = listen ? "" : "\n\n";
    let out!: TransformStreamDefaultController<Uint8Array>;
    const write = (kind: string): boolean => {
      if (!BLANK_LINE.test(tail) || (listen && !filter?.[`${kind}ListChanged`])) return false;
      const message = { jsonrpc: "2.0", method: `notifications/${kind}/list_changed`, params };
      try {
        out.enqueue(encode(`data: ${JSON.stringify(message)}\n\n`));
        return true;
      } catch {
        // The client has just closed the stream.
        return false;
      }
    };
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
      start: (controller) => (out = controller),
      transform: (chunk) => {
        out.enqueue(chunk);
        tail = (tail + decode(chunk.subarray(-4))).slice(-4);
        this.#flush();
      },
    });
    const ended = () => this.#streams.delete(write);
    body.pipeTo(writable).then(ended, ended);
    this.#streams.add(write);
    this.#flush();
    return readable;
  }

  #flush(): void {
    for (const kind of this.#pending)
      if ([...this.#streams].filter((write) => write(kind)).length > 0) this.#pending.delete(kind);
  }
}
