/** Runs the cache's lookups and fences with the SDK's options and errors, connected or not. */
import * as sdk from "@modelcontextprotocol/client";
import { Deadline } from "../driver/deadline.js";
import type { Delivery } from "../driver/delivery.js";
import type { Lookup, Route } from "../driver/lookup.js";
import type { Pending } from "../driver/promises.js";
import type { Mode, Send } from "../types.js";
import type { Connection } from "./connection.js";
import { asSdkAbort, isOwnFailure, isSdkError, notConnected } from "./errors.js";

export type Work<T> = (
  route: Route & { send: Send },
  mode: Mode,
  signal?: AbortSignal,
) => Pending<T>;

/** A lookup through `connection`. Its own `send` never serves a refresh. */
export function find(
  connection: Connection,
  { method, shape, params, itemsOnly, context, send }: Lookup,
  options: sdk.CacheableRequestOptions | undefined,
): Promise<Delivery> {
  return attempt(connection, options ?? {}, (route, mode, signal) =>
    // Spelt out, as spreading two objects would double the time of a small hit.
    connection.lookup({
      method,
      shape,
      params,
      itemsOnly,
      mode,
      signal,
      isOwnFailure,
      credential: route.credential,
      context: context ?? route.context,
      send: (...request) => (send && !request[2].background ? send : route.send)(...request),
    }),
  );
}

/** Runs `work`, and again once it can do better. `dispatch` sends its tool call, if it makes one. */
export async function attempt<T>(
  connection: Connection,
  options: sdk.CacheableRequestOptions,
  work: Work<T>,
  dispatch?: Send,
): Promise<T> {
  const { identity } = connection;
  const { timeout, headers } = options;
  const timedOut = () =>
    new sdk.SdkError(sdk.SdkErrorCode.RequestTimeout, "Request timed out", { timeout });
  let deadline: Deadline | undefined;
  let hasSent = false;
  try {
    // The SDK times a request. This times the wait for a token, or for another caller's request.
    if (timeout !== undefined) deadline = new Deadline(options.signal, timeout, timedOut);
    const signal = deadline?.signal ?? options.signal;
    for (;;) {
      const { open } = connection;
      const { revision, transport } = identity;
      const send: Send = (method, params, extra) => {
        // The caller of a lookup that was answered stale has gone, and wants no progress.
        if (extra.background) return connection.refresh(method, params, { headers, ...extra });
        // A key from before the connection may lack its revision or session.
        if (!open || open !== connection.open) return notConnected();
        hasSent = true;
        deadline?.lift();
        if (dispatch && method === "tools/call") return dispatch(method, params, extra);
        return open.send(method, params, { ...options, signal: extra.signal });
      };
      const { context, credential } = identity.route(headers);
      const mode = connection.modeFor({ sessionId: transport?.sessionId }, options.cacheMode);
      try {
        return await work({ context, credential, send, isOwnFailure }, mode, signal);
      } catch (error) {
        const isEarly =
          !hasSent && isSdkError(error, "NotConnected") && !(open && open === connection.open);
        if (!isEarly || !(await connection.hasMovedOn(revision, signal))) throw error;
      }
    }
  } catch (error) {
    throw asSdkAbort(error, options.signal);
  } finally {
    deadline?.release();
  }
}
