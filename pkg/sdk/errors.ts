/** The SDK's errors that this adapter raises or must recognise. */
import {
  InsufficientScopeError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  UnauthorizedError,
} from "@modelcontextprotocol/client";

export const REFUSALS = [401, 403];

export function isRefusal(error: unknown): boolean {
  return error instanceof SdkHttpError
    ? REFUSALS.includes(error.status)
    : error instanceof UnauthorizedError || error instanceof InsufficientScopeError;
}

/** The `send` of a lookup that only the cache may answer. */
export async function notConnected(): Promise<never> {
  throw new SdkError(
    SdkErrorCode.NotConnected,
    "Not connected, and the cache has no fresh result. Call connect() first.",
  );
}

export function lacksConnection(error: unknown): boolean {
  return (
    error instanceof SdkError &&
    (error.code === SdkErrorCode.NotConnected || error.code === SdkErrorCode.ConnectionClosed)
  );
}

/** The cache rejects an aborted call with the signal's reason, which the SDK wraps like this. */
export function asSdkAbort(error: unknown, signal: AbortSignal | undefined): unknown {
  if (!signal?.aborted || error !== signal.reason || error instanceof SdkError) return error;
  return new SdkError(SdkErrorCode.RequestTimeout, String(error));
}

export function timedOut(timeout: number): SdkError {
  return new SdkError(SdkErrorCode.RequestTimeout, "Request timed out", { timeout });
}
