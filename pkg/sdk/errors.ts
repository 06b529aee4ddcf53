/** The SDK's errors that this adapter raises or must recognise. */
import * as sdk from "@modelcontextprotocol/client";
import { errorCode } from "../driver/fetch.js";

/** The SSE transport has no error class for the status of a POST. */
const SSE_POST_STATUS = /^Error POSTing to endpoint \(HTTP (\d+)\)/;

/** The HTTP status behind a transport's error, or zero. */
export function statusOf(error: unknown): number {
  if (error instanceof sdk.SdkHttpError) return error.status;
  if (error instanceof sdk.SseError) return error.code ?? 0;
  if (error instanceof sdk.UnauthorizedError) return 401;
  if (error instanceof sdk.InsufficientScopeError) return 403;
  const isPlain = error instanceof Error && error.constructor === Error;
  return (isPlain && Number(SSE_POST_STATUS.exec(error.message)?.[1])) || 0;
}

/** The code of a JSON-RPC error, also of one that the SDK has left as the text of an HTTP error. */
export function rpcCode(error: unknown): number | undefined {
  if (!(error instanceof sdk.SdkHttpError)) return errorCode(error);
  try {
    return errorCode(JSON.parse(String(error.data.text)).error);
  } catch {
    return undefined;
  }
}

export function isSdkError(error: unknown, ...codes: (keyof typeof sdk.SdkErrorCode)[]): boolean {
  return error instanceof sdk.SdkError && codes.some((it) => sdk.SdkErrorCode[it] === error.code);
}

/** How a lookup that may send nothing fails. */
export const UNCACHED = /* @__PURE__ */ Symbol("uncached");

/** Whether it says something of one client, and nothing of the server's answer. */
export function isOwnFailure(error: unknown): boolean {
  return error === UNCACHED || isSdkError(error, "NotConnected", "ConnectionClosed");
}

/** Whether it is the timeout of a caller who would wait less than one with `options`. */
export function outwaits(error: unknown, options: sdk.RequestOptions): boolean {
  const limit = (given: sdk.RequestOptions) =>
    Math.min(given.timeout ?? sdk.DEFAULT_REQUEST_TIMEOUT_MSEC, given.maxTotalTimeout ?? Infinity);
  const { data } = Object(error);
  return isSdkError(error, "RequestTimeout") && !!data && limit(data) < limit(options);
}

export async function notConnected(): Promise<never> {
  const message = "Not connected, and the cache has no fresh result. Call connect() first.";
  throw new sdk.SdkError(sdk.SdkErrorCode.NotConnected, message);
}

/** The cache rejects an aborted call with the signal's reason, which the SDK wraps like this. */
export function asSdkAbort(error: unknown, signal: AbortSignal | undefined): unknown {
  if (!signal?.aborted || error !== signal.reason || error instanceof sdk.SdkError) return error;
  return new sdk.SdkError(sdk.SdkErrorCode.RequestTimeout, String(error));
}
