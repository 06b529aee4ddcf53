/** Says why talking to a server failed. */
import { STATUS_CODES } from "node:http";
import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from "@modelcontextprotocol/client";
import { statusOf } from "../sdk/errors.js";
import { CommandError } from "./output.js";
import type { Quote } from "./secrets.js";

const CREDENTIALS = "Check the credentials in the headers. inspect does not sign in with OAuth.";
const ADDRESS = "Check that the URL is the server's MCP endpoint.";

const SYSTEM_ERRORS: Readonly<Record<string, string>> = {
  ECONNREFUSED: "Nothing listens at its address",
  ENOTFOUND: "Its host name is not known",
  ENOENT: "Its command was not found",
  EACCES: "Permission was denied",
};

/** The JSON-RPC error of a failure, also where the client left it in an HTTP error's body. */
export function rpcErrorOf(failure: unknown): ProtocolError | undefined {
  if (failure instanceof ProtocolError) return failure;
  if (!(failure instanceof SdkHttpError)) return;
  try {
    const { code, message } = JSON.parse(String(failure.data.text)).error;
    if (typeof code === "number") return new ProtocolError(code, String(message));
  } catch {
    // The status is all there is to report.
  }
  return;
}

function adviceFor(status: number): string | undefined {
  if (status === 401 || status === 403) return CREDENTIALS;
  if (status >= 300 && status < 400)
    return "A redirect is followed only if it keeps the origin and the method. Use the final URL.";
  return status < 300 || status === 404 || status === 405 ? ADDRESS : undefined;
}

/** Leaves out what quotes a piece of a response's body, as half a secret cannot be found. */
export function explainFailure(error: unknown, quote: Quote, timeoutMs: number): string {
  const sentence = (text: string) => `${quote(text.replace(/\s*\n\s+/g, " ")).replace(/\.$/, "")}.`;
  if (error instanceof CommandError) return error.message;
  const rpc = rpcErrorOf(error);
  const reason = rpc && `Error ${rpc.code}: ${sentence(rpc.message)}`;
  const status = statusOf(error);
  if (status) {
    const answer = `It answered with HTTP ${status} (${STATUS_CODES[status] ?? "unknown"}).`;
    return [answer, reason, adviceFor(status)].filter(Boolean).join(" ");
  }
  if (reason) return reason;
  if (!(error instanceof Error)) return "It gave no answer.";
  if (error instanceof SyntaxError) return "Its answer is not JSON.";
  if (error.name === "ZodError") return "Its answer is not a JSON-RPC message.";
  const { code = "", data } = error as { code?: string; data?: { cause?: unknown } };
  if (Object.hasOwn(SYSTEM_ERRORS, code)) return `${SYSTEM_ERRORS[code]} (${code}).`;
  if (error instanceof SdkError) {
    if (code === SdkErrorCode.RequestTimeout)
      return `It did not answer within ${timeoutMs / 1000} s. See --timeout.`;
    if (code === SdkErrorCode.ClientHttpUnexpectedContent)
      return `Its answer is neither JSON nor an event stream. ${ADDRESS}`;
    if (code === SdkErrorCode.ConnectionClosed) return "It exited, or closed the connection.";
  }
  const cause = error.cause ?? data?.cause;
  if (cause instanceof Error) return explainFailure(cause, quote, timeoutMs);
  return sentence(error.message || code || error.name);
}

/** The line of a process's stderr that most likely says why it failed. */
export function tellingLine(stderr: string): string | undefined {
  const lines = stderr.split(/\r?\n/).filter((line) => line.trim());
  return lines.findLast((line) => /^\S.*error|^error/i.test(line)) ?? lines.at(-1);
}
