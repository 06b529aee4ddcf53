import { Notices } from "../http/notices.js";
import type { Observer } from "../http/proxied-request.js";
import type { Plans } from "../session/plans.js";
import { Recent } from "../session/recent.js";
import type { Session } from "../session/session.js";

/** Each may hold a tool list of its own. */
const REMEMBERED_CLIENTS = 16;

/** What one client has been given. Clients with no legacy session look alike, and count as one. */
type Client = Observer & { readonly plans: Plans };

/** The clients of one partition, until the next rotation. */
export class User {
  readonly #clients = new Recent<Client>(REMEMBERED_CLIENTS);
  readonly #notices = new Notices();
  /** Of the client that listed last. */
  #plans: Plans | undefined;

  constructor(
    readonly partition: string | null,
    private readonly session: Session,
  ) {}

  client(sessionId = ""): Client {
    return this.#clients.get(sessionId) ?? this.#clients.set(sessionId, this.#open());
  }

  #open(): Client {
    // A new session may be a reconnection, whose model still holds the last one's tools.
    const plans = (this.#plans ?? this.session.plans).copy();
    const listed = (result: Uint8Array): void => {
      if (this.session.fences) plans.listed(result);
      this.#plans = plans;
    };
    return { plans, listed, notices: this.#notices };
  }
}
