import type { Piece } from "../bytes.js";
import type { Plans } from "../session/plans.js";
import type { Visible } from "../session/request-keys.js";
import type { ByteStream } from "../streams.js";
import type { Disposition, Mode, Reason } from "../types.js";
import { forwardedStatus } from "../wasm/generated/core.js";
import type { HttpSession } from "./http-session.js";
import type { RpcRequest } from "./message.js";
import type { Notices } from "./notices.js";

/** One HTTP request on its way to the server. `headers` are those that the server will get. */
export interface ProxiedRequest extends Visible {
  readonly session: HttpSession;
  readonly verb: string;
  /** Its body, if that is one JSON-RPC request. */
  readonly rpc: RpcRequest | undefined;
  readonly mode: Mode;
  readonly signal: AbortSignal | undefined;
  /** Whether it may come from the last user's client. */
  readonly foreign?: boolean | undefined;
  /** Takes the tools that its client is given, if the client's calls are fenced. */
  readonly plans?: Plans | undefined;
  readonly notices?: Notices | undefined;
  send(signal: AbortSignal | null): Promise<Response>;
  /** Asked before each chunk of a cacheable reply is kept. After `false`, it streams through. */
  readonly reserve?: ((bytes: number) => boolean) | undefined;
  /** Lets `work` outlive the response, where the host needs telling. */
  readonly keepAlive?: ((work: Promise<unknown>) => void) | undefined;
}

export interface Answer {
  /** The server's response, if this request was sent. */
  readonly response?: Response | undefined;
  /** JSON of our making, or the response's own bytes. Without it, the response is untouched. */
  readonly body?: Piece[] | ByteStream | undefined;
  readonly cacheStatus: string;
}

/** The reasons that only HTTP has. */
export type Detail = Reason | "header-mismatch" | "streamed" | "other-partition" | "session-lost";

/** The `Cache-Status` of anything but a hit. */
export function cacheStatus(mode: Mode, disposition: Disposition, detail: Detail): string {
  return `mcp-cache; ${forwardedStatus(mode !== "use", disposition, detail)}; detail=${detail}`;
}
