import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from "@modelcontextprotocol/client";
import { McpCacheError } from "mcp-cache";
import type { Notice } from "./snapshot.js";

const MAX_DETAIL_LENGTH = 300;
const PROBE_MS = 3_000;

const failure = (title: string, text: string): Notice => ({ tone: "error", title, text });

/** Says what went wrong with a request to `url`, and what to do about it. */
export async function explainFailure(
  error: unknown,
  url: string,
  token: string | undefined,
): Promise<Notice> {
  const message = error instanceof Error ? error.message : String(error);
  // A server may echo the token in its error.
  const detail = (token ? message.replaceAll(token, "…") : message).slice(0, MAX_DETAIL_LENGTH);

  if (error instanceof McpCacheError) return failure(`The cache refused: ${error.code}`, detail);
  if (error instanceof ProtocolError) return failure(`The server sent error ${error.code}`, detail);
  if (error instanceof SdkHttpError) return explainStatus(error.status, token !== undefined);
  if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) {
    return failure("The server did not answer in time", "Check that it is running, and try again.");
  }
  if (error instanceof SdkError && error.code === SdkErrorCode.InvalidResult) {
    return failure("The official client rejected the server's result", detail);
  }
  if (error instanceof TypeError) return explainBlockedFetch(url);
  return failure("The reply was not MCP", `Check that the URL is the MCP endpoint. ${detail}`);
}

function explainStatus(status: number, hasToken: boolean): Notice {
  if (status === 401) {
    return hasToken
      ? failure("The server refused the token (401)", "Check that it is whole and has not expired.")
      : failure("The server wants a token (401)", "Enter a bearer token in the server's settings.");
  }
  if (status === 403) {
    return failure(
      "The server denied access (403)",
      `The token may lack a scope, or the server may not accept the origin ${location.origin}.`,
    );
  }
  return failure(
    `The server answered HTTP ${status}`,
    status >= 500
      ? "The fault is on its side, so look at its logs."
      : "Check that the URL is its Streamable HTTP endpoint, which often ends in /mcp.",
  );
}

/** A browser reports CORS and network failures alike. A request outside CORS tells them apart. */
async function explainBlockedFetch(url: string): Promise<Notice> {
  try {
    const signal = AbortSignal.timeout(PROBE_MS);
    await fetch(url, { method: "HEAD", mode: "no-cors", credentials: "omit", signal });
  } catch {
    return failure(
      "The server could not be reached",
      `Nothing usable came back from ${new URL(url).host}. Check the address, its certificate, and that the server is running.`,
    );
  }
  return failure(
    "The browser blocked the request (CORS)",
    `The server is up, but does not let this page read its replies. It must allow the origin ${location.origin} and the headers Authorization, Content-Type, Mcp-Protocol-Version, Mcp-Method, Mcp-Name and Mcp-Session-Id, on errors too. "npx mcp-cache inspect" needs no CORS.`,
  );
}
