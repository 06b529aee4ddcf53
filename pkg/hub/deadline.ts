import { Deadline } from "../driver/deadline.js";
import { ServerError } from "./errors.js";
import type { HubCallOptions } from "./types.js";

/** Ends a call's wait for its server, if it has a `timeout`. */
export function callDeadline(
  server: string,
  { signal, timeout }: HubCallOptions,
): Deadline | undefined {
  if (timeout === undefined) return undefined;
  const cause = new Error(`It was not ready for the call within ${timeout} ms.`);
  return new Deadline(signal, timeout, () => new ServerError(server, "failed", cause));
}
