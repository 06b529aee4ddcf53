import type { ListenerState } from "../types.js";
import { honours, StreamEvent, stepListener } from "../wasm/generated/core.js";

/** One notification stream, from its request to its end. */
export interface Stream {
  /** The server has acknowledged these parts of the filter. */
  acknowledged(granted: unknown): void;
  /** It has carried a notification. */
  notified(): void;
  /** It has ended, or has failed to open. */
  closed(): void;
  /**
   * The request for a legacy stream got this status, or zero for none. A server that offers no stream
   * says so in many ways, and may first ask for a new token.
   */
  answered(status: number, isOpen: boolean): void;
}

/** Turns what happens to an endpoint's streams into the states of its listener. */
export class Listener {
  /** The core's own: two numbers for the listener, and a third for the stream in hand. */
  readonly #state = new Uint32Array(3);
  readonly #streams = new Set<Stream>();

  /** With `isExpected`, a server that offers no stream counts as one whose stream has dropped. */
  constructor(
    private readonly report: (state: ListenerState) => void,
    private readonly isExpected: boolean,
  ) {}

  /** A legacy stream has no `filter`. */
  add(filter?: unknown): Stream {
    const state = this.#state;
    let phase = 0;
    const step = (event: StreamEvent): void => {
      state[2] = phase;
      const reports = stepListener(state, event);
      phase = state[2];
      for (const report of reports) this.report(report);
    };
    const end = (event: StreamEvent): void => {
      this.#streams.delete(stream);
      step(event);
    };
    const stream: Stream = {
      acknowledged(granted) {
        if (filter === undefined) return step(StreamEvent.Live);
        const isWhole = honours(JSON.stringify(filter), JSON.stringify(granted) ?? "");
        step(isWhole ? StreamEvent.Honoured : StreamEvent.Lost);
      },
      notified: () => step(StreamEvent.Live),
      closed: () => end(StreamEvent.Lost),
      answered: (status, isOpen) => {
        if (isOpen) step(StreamEvent.Live);
        else end(this.isExpected || status >= 500 ? StreamEvent.Lost : StreamEvent.Declined);
      },
    };
    this.#streams.add(stream);
    if (filter !== undefined) step(StreamEvent.Requested);
    return stream;
  }

  /** Stops counting the streams that there are, whatever they go on to carry. */
  disown(): void {
    for (const stream of this.#streams) stream.closed();
  }
}
