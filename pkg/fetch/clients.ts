import { Notices } from "../http/notices.js";
import type { Observer } from "../http/proxied-request.js";
import { Recent } from "../session/recent.js";
import type { Session } from "../session/session.js";

/** Each may hold a tool list of its own. */
const REMEMBERED_CLIENTS = 16;

/** Finds one user's clients by their legacy sessions. Those with none look alike, and count as one. */
export function clientsOf(session: Session): (sessionId?: string) => Observer {
  const clients = new Recent<Observer>(REMEMBERED_CLIENTS);
  const notices = new Notices();
  let lastListed = session.plans;

  function open(): Observer {
    // A new session may be a reconnection, whose model still holds the last one's tools.
    const plans = lastListed.copy();
    const listed = (result: Uint8Array): void => {
      if (session.fences) plans.listed(result);
      lastListed = plans;
    };
    return { plans, listed, notices };
  }
  return (sessionId = "") => clients.get(sessionId) ?? clients.set(sessionId, open());
}
