import { decode } from "../bytes.js";
import type { Port } from "../driver/port.js";
import { type Endpoint, portOf } from "../endpoint.js";
import type { Heard } from "./message.js";

/** One partition's endpoint, with the notification streams that are open for it. */
export class Link {
  readonly port: Port;
  readonly #streams = new Set<object>();
  #dropped = false;
  #users = 0;
  #retired = false;

  constructor(readonly endpoint: Endpoint) {
    this.port = portOf(endpoint);
  }

  /** Applies a message, if it holds notifications. */
  notify({ kind, bytes }: Heard): Promise<unknown> | undefined {
    if (kind !== "notification" && kind !== "batch") return undefined;
    const messages = [JSON.parse(decode(bytes))].flat();
    return Promise.all(messages.map((message) => this.endpoint.notify(message)));
  }

  listenRequested(): void {
    if (this.#streams.size > 0) return;
    this.endpoint.setListener(this.#dropped ? "retrying" : "requested");
  }

  listening(stream: object, state: "acknowledged" | "healthy"): void {
    this.#streams.add(stream);
    this.endpoint.setListener(state);
  }

  /** Another stream may not cover what this one did, so its end is a gap all the same. */
  listenEnded(stream: object): void {
    this.#streams.delete(stream);
    this.#dropped = true;
    this.endpoint.setListener("dropped");
    if (this.#streams.size > 0) this.endpoint.setListener("healthy");
  }

  /** Keeps the endpoint from being freed until `work` has settled. */
  async hold(work: Promise<unknown>): Promise<void> {
    this.#users++;
    await work.catch(() => {});
    this.#users--;
    if (this.#retired) this.retire();
  }

  /** Frees the endpoint, once nothing holds it. */
  retire(): void {
    this.#retired = true;
    if (this.#users === 0) this.port.free();
  }
}
