import type * as sdk from "@modelcontextprotocol/client";
import { abortable, atMost } from "../driver/promises.js";
import { watchHttp } from "./http.js";
import { filterFor, Listener } from "./listener.js";
import { Requests } from "./requests.js";

/** The longest that `start` waits for an acknowledgement, which may still come later. */
const ACK_TIMEOUT_MS = 2_000;
/** Node holds back a stream's headers until its first bytes, so the answer may be long in coming. */
const LEGACY_STREAM_TIMEOUT_MS = 500;

/**
 * Shows a session what passes on one connection of any official `Client`, and keeps a notification
 * stream open. Make it before `connect`, and call `start` after.
 */
export class Attachment extends Requests {
  /**
   * Await it before a fenced call. A legacy HTTP stream opens after the handshake, and a list from
   * before that would be no evidence for later calls.
   */
  settled: Promise<void> | undefined;
  readonly #streamAnswered = watchHttp(this);
  #listener: Listener | undefined;

  /** The stream that was opened last to a modern server. */
  get subscription(): sdk.McpSubscription | undefined {
    return this.#listener?.subscription;
  }

  /**
   * Starts to listen, and waits a little for a modern server to acknowledge, so that no change falls
   * between a list and the stream. It gives the error if the server refuses. A second call replaces
   * the stream.
   */
  async start({ signal, timeout = ACK_TIMEOUT_MS }: sdk.RequestOptions = {}): Promise<unknown> {
    const { client, session, options, subscription } = this;
    this.pause();
    const isModern = client.getProtocolEra() === "modern";
    const filter = filterFor(client, isModern ? options.listensTo : undefined);
    if (!filter || this.stopped.signal.aborted) return;
    if (isModern) {
      this.#listener = Object.assign(new Listener(client, session, filter), { subscription });
      return abortable(atMost(this.#listener.open(), Math.min(timeout, ACK_TIMEOUT_MS)), signal);
    }
    if (this.#streamAnswered) {
      this.settled = atMost(this.#streamAnswered, LEGACY_STREAM_TIMEOUT_MS);
    } else {
      // A legacy server notifies unasked, on the connection itself.
      const stream = session.listen();
      stream.answered(0, true);
      this.stopped.signal.addEventListener("abort", stream.closed);
    }
  }

  /** Ends a modern server's stream, until the next `start`. */
  pause(): void {
    if (!this.stopped.signal.aborted) this.#listener?.stop({ endStream: true });
  }

  /** For a connection that has closed, or is about to. */
  stop(): void {
    this.#listener?.stop({ endStream: false });
    this.stopped.abort();
  }
}
