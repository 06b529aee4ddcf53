/** Reads the SDK's errors, for the rules in `src/hub/connection.rs`. */
import { InsufficientScopeError, METHOD_NOT_FOUND } from "@modelcontextprotocol/client";
import { isSdkError, rpcCode, statusOf } from "../../sdk/errors.js";
import { RequestFailure } from "../../wasm/generated/core.js";
import { isCutReply } from "./cut-replies.js";

export function failureOf(error: unknown): RequestFailure {
  const status = statusOf(error);
  if (status === 401 || error instanceof InsufficientScopeError) return RequestFailure.Unauthorized;
  // A modern server answers an unknown method with 404, which says nothing of a session.
  if (rpcCode(error) === METHOD_NOT_FOUND) return RequestFailure.Other;
  if (status === 404) return RequestFailure.NotFound;
  if (status === 400) return RequestFailure.BadRequest;
  if (isSdkError(error, "NotConnected") || wasRefusedBySocket(error)) return RequestFailure.Unsent;
  // `fetch` reports every network fault as a `TypeError`.
  const isBroken = isSdkError(error, "ConnectionClosed") || error instanceof TypeError;
  return isBroken || isCutReply(error) ? RequestFailure.Disconnected : RequestFailure.Other;
}

/** Whether a Streamable HTTP handshake failed as the spec says it does on an SSE server. */
export function suggestsSse(error: unknown): boolean {
  return [400, 404, 405].includes(statusOf(error));
}

function wasRefusedBySocket(error: unknown): boolean {
  return error instanceof TypeError && Object(error.cause).code === "ECONNREFUSED";
}
