/** Runs the cache's lookups and fences with the SDK's options and errors, connected or not. */
import * as sdk from "@modelcontextprotocol/client";
import { Deadline } from "../driver/deadline.js";
import type { Lookup } from "../driver/lookup.js";
import { abortable, type Pending } from "../driver/promises.js";
import type { Send } from "../types.js";
import type { Connection } from "./connection.js";
import { asSdkAbort, isOwnFailure, notConnected, outwaits, UNCACHED } from "./errors.js";

/** The host's own `credential` may keep failing with what looks like another's timeout. */
const MAX_TRIES = 8;

type Options = sdk.CacheableRequestOptions & {
  /** Takes the place of the connection for a tool call. */
  dispatch?: Send;
  /** Sends no request, but for the refresh of a stale result. */
  onlyIfCached?: boolean;
};

export function find(connection: Connection, lookup: Lookup, options: Options | undefined) {
  return attempt(connection, lookup, options ?? {}, (routed) => connection.lookup(routed));
}

/** Runs `work` on a lookup with its route filled in, and again if it sent nothing but can now. */
export async function attempt<T>(
  connection: Connection,
  { method, shape, params, itemsOnly, context }: Lookup,
  options: Options,
  work: (routed: Lookup) => Pending<T>,
): Promise<T> {
  const { identity } = connection;
  const { timeout, headers, dispatch, onlyIfCached } = options;
  const timedOut = () =>
    new sdk.SdkError(sdk.SdkErrorCode.RequestTimeout, "Request timed out", { timeout });
  let deadline: Deadline | undefined;
  let hasSent = false;
  try {
    // The SDK times a request. This times the wait for a token, or for another caller's request.
    if (timeout !== undefined) deadline = new Deadline(options.signal, timeout, timedOut);
    const signal = deadline?.signal ?? options.signal;
    for (let tries = 1; ; tries++) {
      const { open } = connection;
      const { revision, transport } = identity;
      const send: Send = (method, params, extra) => {
        // The caller of a lookup that was answered stale has gone, and wants no progress.
        if (extra.background) return connection.refresh(method, params, { headers, ...extra });
        // A key from before the connection may lack its revision or session.
        if (!open || open !== connection.open) return notConnected();
        if (onlyIfCached) throw UNCACHED;
        hasSent = true;
        deadline?.lift();
        if (dispatch && method === "tools/call") return dispatch(method, params, extra);
        return open.send(method, params, { ...options, signal: extra.signal });
      };
      const { credential, context: routed } = identity.route(headers);
      const mode = connection.modeFor({ sessionId: transport?.sessionId }, options.cacheMode);
      try {
        const route = { credential, context: context ?? routed, send, isOwnFailure };
        return await work({ method, shape, params, itemsOnly, mode, signal, ...route });
      } catch (error) {
        if (hasSent || signal?.aborted) throw error;
        // It had joined a caller who would send nothing, or wait less.
        if (error === UNCACHED ? !onlyIfCached : tries < MAX_TRIES && outwaits(error, options))
          continue;
        if (!isOwnFailure(error) || (open && open === connection.open)) throw error;
        if (await connection.revisionDiffers(revision, signal)) continue;
        if (connection.opening) await abortable(connection.opening, signal);
        if (!connection.open) throw error;
      }
    }
  } catch (error) {
    throw asSdkAbort(error, options.signal);
  } finally {
    deadline?.release();
  }
}
