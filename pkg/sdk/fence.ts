import * as sdk from "@modelcontextprotocol/client";
import { userChanged } from "../driver/identity-reader.js";
import { CATALOG } from "../driver/lookup.js";
import { abortable } from "../driver/promises.js";
import { hasCode } from "../errors.js";
import type { Send } from "../types.js";
import { attempt } from "./attempt.js";
import type { Connection } from "./connection.js";
import { asSdkAbort } from "./errors.js";
import type { FencedCallOptions } from "./options.js";

export type CallParams = sdk.CallToolRequest["params"];

/** Sends a call. `tool` is the definition that it was fenced on, if it was. */
type Dispatch<T> = (params: CallParams, options: FencedCallOptions, tool?: sdk.Tool) => Promise<T>;
type Check = <T>(params: CallParams, dispatch: Dispatch<T>) => Promise<T>;

/**
 * Marks the options of a call that has been through the fence. The tools may change while a user
 * answers, so it holds the check for each further round, if the call had one.
 */
export const PASSED = /* @__PURE__ */ Symbol("passed");
export type CallOptions = FencedCallOptions & { [PASSED]?: Check | undefined };

/** Puts a client's tool call behind the fence: by its `digest`, or else as `fence` says. */
export async function fenced<T>(
  connection: Connection,
  params: CallParams,
  given: CallOptions | undefined,
  dispatch: Dispatch<T>,
): Promise<T> {
  const options = given ?? {};
  if (PASSED in options) return dispatch(params, options);
  // A `digest` that is there but undefined is a plan gone missing, which the fence refuses.
  if ("digest" in options) return checkOn(connection, options.digest, options)(params, dispatch);
  const send = (digest: string | undefined) =>
    digest === undefined
      ? dispatch(params, { ...options, [PASSED]: undefined } as CallOptions)
      : checkOn(connection, digest, options)(params, dispatch);
  const { signal, timeout, headers } = options;
  const relist = () =>
    sdk.Client.prototype.listTools.call(connection.client, undefined, { signal, timeout, headers });
  return connection.fences ? connection.plans.call(params?.name, send, relist) : send(undefined);
}

/** A check that runs `dispatch` only if the catalog is the one that `digest` stands for. */
function checkOn(connection: Connection, digest: string | undefined, options: CallOptions): Check {
  const { reader } = connection;
  const { signal, timeout } = options;
  // A digest comes from the endpoint, which knows no headers or definition of a call's own.
  const own = "digest" in options ? undefined : options;
  const headers = own?.headers;
  return async function check<T>(params: CallParams, dispatch: Dispatch<T>): Promise<T> {
    const { rotations } = reader;
    const passed: CallOptions = { ...options, [PASSED]: check };
    let isSent = false;
    const send: Send = (_, checked, { tool }) => {
      isSent = true;
      return dispatch(checked as CallParams, passed, own?.toolDefinition ?? (tool as sdk.Tool));
    };
    const mayBeBehind = connection.watchPlan();
    const run = () =>
      attempt(connection, CATALOG, { signal, timeout, headers, dispatch: send }, (routed) => {
        if (rotations !== reader.rotations) throw userChanged();
        const route = { ...routed, checksArguments: !own };
        return connection.callTool(params, { digest, signal: routed.signal }, route) as Promise<T>;
      });
    try {
      if (connection.opening) await abortable(connection.opening, signal);
      await connection.open?.settled;
      return await run();
    } catch (error) {
      if (own && !isSent && hasCode(error, "catalog-changed") && mayBeBehind()) return run();
      throw asSdkAbort(error, signal);
    }
  };
}
