/**
 * Entries are keyed on two texts, the credential and the context. Stored rows are found by them, so
 * their forms in `request-keys.ts` and `client-keys.ts` may never change.
 */
import { andThen, type Pending } from "../driver/promises.js";
import { requireCredential } from "../options.js";
import type { Credential } from "../types.js";
import type { SessionOptions } from "./session.js";

export type KeyOptions = Pick<SessionOptions, "cache" | "credential" | "context" | "sessions">;

/** The host's own `credential` covers what it adds to a request out of our sight. */
export function withHostCredential<T>(
  options: KeyOptions,
  join: (given: Credential) => T,
): Pending<T> {
  return andThen(options.credential?.(), (given) => {
    requireCredential(given);
    return join(given);
  });
}
