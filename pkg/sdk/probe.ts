/** The SDK gives up on a server that mishandles `server/discover`, though `initialize` would work. */
import * as sdk from "@modelcontextprotocol/client";
import { isSdkError, statusOf } from "./errors.js";

/** Those with a probe out that may fail harmlessly. Its 403 says nothing of the credential. */
export const probing = /* @__PURE__ */ new WeakSet<sdk.Transport>();

/** Whether the server answered, badly. A failed sign-in is left to fail, or it would start twice. */
function isBadAnswer(error: unknown): boolean {
  if (isSdkError(error, "ClientHttpNotImplemented"))
    return statusOf(error) === 403 || statusOf(error) >= 500;
  if (error instanceof sdk.SdkError) return isSdkError(error, "ClientHttpUnexpectedContent");
  // The SSE transport has no error class for a status.
  const { name, message } = Object(error);
  return /^Error POSTing to endpoint/.test(message) || ["ZodError", "SyntaxError"].includes(name);
}

/**
 * Runs `connect` of a client in `"auto"` mode. A probe that gets 403, 5xx, no JSON-RPC reply, or
 * nothing within `timeout`, is given "method not found", so the client goes on to `initialize`.
 */
export async function withLegacyFallback(
  transport: sdk.Transport,
  connect: () => Promise<void>,
  timeout = sdk.DEFAULT_REQUEST_TIMEOUT_MSEC,
): Promise<void> {
  const { send } = transport;
  let timer: ReturnType<typeof setTimeout> | undefined;
  transport.send = (message, options) => {
    clearTimeout(timer);
    probing.delete(transport);
    if (!sdk.isJSONRPCRequest(message) || message.method !== "server/discover")
      return send.call(transport, message, options);
    probing.add(transport);
    // These are the SDK's handlers for the probe. They ignore a second or late reply.
    const { onmessage, onerror } = transport;
    const error = { code: sdk.METHOD_NOT_FOUND, message: "Method not found" };
    const fallBack = (): void => onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    // Just before the SDK's own timer, which would fail the connect.
    timer = setTimeout(fallBack, timeout * 0.95);
    transport.onerror = (failure) => (isBadAnswer(failure) ? fallBack() : onerror?.(failure));
    return send.call(transport, message, options).catch((failure: unknown) => {
      if (!isBadAnswer(failure)) throw failure;
      fallBack();
    });
  };
  try {
    await connect();
  } finally {
    clearTimeout(timer);
    probing.delete(transport);
    transport.send = send;
  }
}
