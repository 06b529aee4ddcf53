import type { Delivery } from "../driver/delivery.js";
import type { Mode } from "../types.js";
import { cacheControlMode } from "../wasm/generated/core.js";
import { forward } from "./forward.js";
import { envelope, type RpcRequest } from "./message.js";
import { type Answer, cacheStatus, type Passage } from "./passage.js";
import { Refusal, Trip } from "./trip.js";

/** Answers a request from the cache or the server. A memory hit needs no promise. May throw. */
export function answer(passage: Passage): Answer | Promise<Answer> {
  const { rpc, site } = passage;
  if (rpc?.kind !== "cache" || site.keying.hasEnded(passage)) return forward(passage);
  return new Inquiry(passage, rpc).run();
}

/** One cacheable request, and the trips that the engine has it make. */
class Inquiry {
  readonly #mode: Mode;
  readonly #trips: Trip[] = [];
  #streaming: (() => void) | undefined;

  constructor(
    private readonly passage: Passage,
    private readonly rpc: RpcRequest,
  ) {
    this.#mode = passage.cacheControl ? cacheControlMode(passage.cacheControl) : "use";
  }

  run(): Answer | Promise<Answer> {
    const { passage, rpc } = this;
    const { credential, context } = passage.site.keying.of(passage, rpc.method);
    const link = passage.link();
    const found = link.port.lookup({
      method: rpc.method,
      params: rpc.params,
      shape: "wire",
      mode: this.#mode,
      signal: passage.signal,
      credential,
      context,
      send: (_method, _params, { signal }) => {
        const trip = new Trip(passage, rpc, signal, () => this.#streaming?.());
        this.#trips.push(trip);
        return trip.outcome;
      },
    });
    if (!(found instanceof Promise)) return this.#delivered(found);
    const answered = this.#await(found);
    const ended = link.hold(this.#clearUp(found, answered));
    passage.keepAlive?.(ended.then(() => passage.site.cache.flush()));
    return answered;
  }

  async #await(found: Promise<Delivery>): Promise<Answer> {
    const streaming = new Promise<void>((resolve) => {
      this.#streaming = resolve;
    });
    let refusal: Refusal | undefined;
    const refused = (error: unknown): void => {
      if (!(error instanceof Refusal)) throw error;
      refusal = error;
    };
    const settled = found.catch(refused);
    const delivery = await Promise.race([settled, streaming]);
    const trip = this.#trips.at(-1);
    if (trip?.kept) {
      // A rotation must reach a sender who is already reading.
      settled.catch((error: unknown) => trip.abort(error));
      return trip.handOver(cacheStatus(this.#mode, "not-stored", trip.kept));
    }
    if (delivery) return this.#delivered(delivery, trip?.source);
    if (!refusal) return this.#await(found);
    return {
      body: envelope(this.rpc.id, "error", [refusal.error]),
      cacheStatus: cacheStatus(this.#mode, "joined", "server-error"),
    };
  }

  #delivered(delivery: Delivery, response?: Response): Answer {
    const { disposition, reason, ttlMs = 0 } = delivery;
    const status = cacheStatus(this.#mode, disposition, reason);
    const isHit = disposition === "hit";
    return {
      response,
      body: envelope(this.rpc.id, "result", delivery.wire()),
      cacheStatus: isHit ? `${status}; ttl=${Math.floor(ttlMs / 1000)}` : status,
    };
  }

  /** A trip may outlast its own caller, for the sake of those who joined. */
  async #clearUp(...ends: Promise<unknown>[]): Promise<void> {
    await Promise.allSettled(ends);
    await Promise.allSettled(this.#trips.map((trip) => trip.outcome));
    for (const trip of this.#trips) trip.close();
  }
}
