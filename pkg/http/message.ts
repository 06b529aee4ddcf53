import type { Piece } from "../bytes.js";
import type { HeaderMap } from "../session/headers.js";
import type { Mode } from "../types.js";
import {
  type ServerMessage as RawServerMessage,
  type RequestKind,
  readClientMessage,
  readServerMessage,
  requestMode,
} from "../wasm/generated/core.js";

/** A client's JSON-RPC request. All but `method` is JSON text, or empty. */
export interface RpcRequest {
  readonly kind: RequestKind;
  readonly id: string;
  readonly method: string;
  /** Of a request that the cache may answer. */
  readonly params: string;
  /** The `capabilities` of an `initialize`, or the `_meta` of a modern request. */
  readonly client: string;
  /** The `cursor` of a list, the `name` of a call, or the filter of a listen. */
  readonly subject: string;
}

/** A request, or what the body is in its place. */
export function readRequest(
  body: Uint8Array,
  headers: HeaderMap,
): RpcRequest | "notification" | "other" | "invalid" | "unreadable" {
  const message = readClientMessage(
    body,
    headers.get("mcp-protocol-version") ?? "",
    headers.get("mcp-method") ?? "",
    headers.get("mcp-name") ?? "",
  );
  if (message.length === 1) return message[0];
  const [kind, id, method, params, client, subject] = message;
  return { kind, id, method, params, client, subject };
}

/** The mode that a request asks for, by its `Cache-Control` or by Fetch's `cache` option. */
export function modeOf(headers: HeaderMap, cache = ""): Mode {
  const control = headers.get("cache-control") ?? "";
  return control || cache ? requestMode(control, cache) : "use";
}

/** One message from the server. Only the answer to the request is a `"result"` or an `"error"`. */
export interface ServerMessage {
  readonly kind: RawServerMessage[0];
  /** The JSON of the `result` or the `error`, or else of the whole message. */
  readonly bytes: Uint8Array;
  /** Of an error. */
  readonly code: number;
}

export function readReply(text: Uint8Array, id: string): ServerMessage {
  const [kind, start, end, code] = readServerMessage(text, id);
  return { kind, bytes: text.subarray(start, end), code };
}

/** A JSON-RPC response around JSON that is never parsed. */
export function envelope(id: string, member: "result" | "error", json: Piece[]): Piece[] {
  return [`{"jsonrpc":"2.0","id":${id},"${member}":`, ...json, "}"];
}
