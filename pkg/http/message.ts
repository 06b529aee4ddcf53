import { decode, type Piece } from "../bytes.js";
import { isObject } from "../options.js";
import type { HeaderMap } from "../session/headers.js";
import type { Mode, Params } from "../types.js";
import * as core from "../wasm/generated/core.js";

export type RpcRequest = core.RpcRequest;

/** The mode that a request asks for, by its `Cache-Control` or by Fetch's `cache` option. */
export function modeOf(headers: HeaderMap, cache = ""): Mode {
  const control = headers.get("cache-control") ?? "";
  return control || cache ? core.requestMode(control, cache) : "use";
}

/** One message from the server. Only the answer to the request `id` is a `"result"` or an `"error"`. */
export class ServerMessage {
  readonly kind: core.ServerMessage[0];
  /** The JSON of the `result` or the `error`, or else of the whole message. */
  readonly bytes: Uint8Array;
  /** Of an error. */
  readonly code: number;

  constructor(text: Uint8Array, id = "") {
    const [kind, start, end, code] = core.readServerMessage(text, id);
    [this.kind, this.bytes, this.code] = [kind, text.subarray(start, end), code];
  }
}

/** The messages in a body or an event, read as leniently as clients do. */
export function messagesIn(text: Uint8Array): Params[] {
  try {
    return [JSON.parse(decode(text))].flat().filter(isObject);
  } catch {
    return [];
  }
}

/** A JSON-RPC response around JSON that is never parsed. */
export function envelope(id: string, member: "result" | "error", json: Piece[]): Piece[] {
  return [`{"jsonrpc":"2.0","id":${id},"${member}":`, ...json, "}"];
}
