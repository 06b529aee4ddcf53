import type { Plans } from "./plans.js";
import { Recent } from "./recent.js";

/** Each may hold a tool list of its own. */
const REMEMBERED_CLIENTS = 16;

/** One user's clients, by their legacy sessions. Those with none look alike, and count as one. */
export class Clients {
  readonly #plans = new Recent<Plans>(REMEMBERED_CLIENTS);

  constructor(private lastListed: Plans) {}

  plansOf(sessionId = ""): Plans {
    return this.#plans.get(sessionId) ?? this.#plans.set(sessionId, this.#open());
  }

  /** A new session may be a reconnection, whose model still holds the last one's tools. */
  #open(): Plans {
    const plans = this.lastListed.copy();
    plans.onListed = () => {
      this.lastListed = plans;
    };
    return plans;
  }
}
