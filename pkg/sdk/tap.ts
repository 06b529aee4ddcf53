/** Watches a transport. It is patched in place, as the SDK knows its transports by their shape. */
import type { JSONRPCMessage } from "@modelcontextprotocol/client";
import { isRefusal, REFUSALS } from "./errors.js";
import type { HttpTransport } from "./internals.js";

export interface Watcher {
  /** Runs before any of the application's handlers. */
  message(message: JSONRPCMessage): void;
  /** A 401 or 403, with the headers of the request that got it where those are known. */
  refused(headers?: HeadersInit): void;
  /** Whether a legacy server has an open HTTP stream to send its notifications on. */
  streaming(open: boolean): void;
}

/** Tells whether the transport is one whose HTTP traffic can be seen. */
export function isHttp(transport: HttpTransport): boolean {
  return "_fetch" in transport;
}

export function tap(transport: HttpTransport, watcher: Watcher): void {
  const { onmessage, onerror } = transport;
  transport.onmessage = (message, extra) => {
    watcher.message(message);
    onmessage?.(message, extra);
  };
  if (isHttp(transport)) {
    tapFetch(transport, watcher);
    return;
  }
  transport.onerror = (error) => {
    if (isRefusal(error)) watcher.refused();
    onerror?.(error);
  };
}

/** The transport deals with a refreshed token and a broken stream without a word to its client. */
function tapFetch(transport: HttpTransport, watcher: Watcher): void {
  const original = transport._fetch;
  let streams = 0;
  const count = (change: number): void => {
    streams += change;
    watcher.streaming(streams > 0);
  };
  transport._fetch = async (url, init) => {
    const opensStream = (init?.method ?? "GET") === "GET";
    try {
      const response = await (original ?? fetch)(url, init);
      if (REFUSALS.includes(response.status)) watcher.refused(init?.headers);
      if (!opensStream || !response.ok || !response.body) return response;
      const { readable, writable } = new TransformStream();
      const ended = (): void => count(-1);
      response.body.pipeTo(writable).then(ended, ended);
      streams++;
      return new Response(readable, response);
    } finally {
      if (opensStream) count(0);
    }
  };
}
