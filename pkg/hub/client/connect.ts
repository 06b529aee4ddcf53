/** Opens a connection to an entry's server. It is loaded when the first one is needed. */
import {
  DEFAULT_REQUEST_TIMEOUT_MSEC,
  type FetchLike,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { Deadline } from "../../driver/deadline.js";
import { abortable } from "../../driver/promises.js";
import { isSdkError } from "../../sdk/errors.js";
import { RequestFailure } from "../../wasm/generated/core.js";
import type { CommandAddress, UrlAddress } from "../address.js";
import { Connection, type ConnectionOwner } from "./connection.js";
import { failureOf, suggestsSse } from "./failures.js";
import { guardSignIn } from "./sign-in.js";

export { failureOf } from "./failures.js";
export { stepUp } from "./sign-in.js";

type Spawn = (address: CommandAddress) => Promise<Transport>;

export interface ConnectOptions {
  readonly owner: ConnectionOwner;
  /** Aborts the handshake. When it has rejected, no process is left. */
  readonly signal: AbortSignal;
  maySignIn(): boolean;
  readonly fetch: FetchLike | undefined;
  /** Where commands can run. */
  readonly spawn: Spawn | undefined;
}

const HANDSHAKE_MS = DEFAULT_REQUEST_TIMEOUT_MSEC;
const PROBE_MS = HANDSHAKE_MS / 2;
/** Some older stdio servers answer the probe with silence. This is less than the default `waitMs`. */
const STDIO_PROBE_MS = 3_000;
const NO_PROBE = undefined;

export function connect(options: ConnectOptions): Promise<Connection> {
  const { target } = options.owner.entry;
  if (typeof target === "function") return eitherRevision(target, options);
  if ("url" in target) return overHttp(target, options);
  return eitherRevision(() => (options.spawn as Spawn)(target), options);
}

async function overHttp(address: UrlAddress, options: ConnectOptions): Promise<Connection> {
  const { entry } = options.owner;
  const url = new URL(address.url);
  const init = {
    requestInit: { headers: address.headers },
    fetch: options.fetch,
    authProvider: guardSignIn(entry.authProvider, options.maySignIn),
    // The SDK would otherwise get the scope and send the request again.
    onInsufficientScope: "throw",
  } as const;
  const overSse = () => handshake(() => new SSEClientTransport(url, init), NO_PROBE, options);
  if (address.type === "sse") return overSse();
  try {
    return await handshake(() => new StreamableHTTPClientTransport(url, init), PROBE_MS, options);
  } catch (error) {
    if (address.type || !suggestsSse(error)) throw error;
    return overSse().catch((sseError: unknown) => {
      throw failureOf(sseError) === RequestFailure.Unauthorized ? sseError : error;
    });
  }
}

/** One process serves both the probe and the session, unless that fails. */
async function eitherRevision(
  makeTransport: () => Transport | PromiseLike<Transport>,
  options: ConnectOptions,
): Promise<Connection> {
  try {
    return await handshake(makeTransport, STDIO_PROBE_MS, options);
  } catch (error) {
    const isTimeout = isSdkError(error, "RequestTimeout");
    if (isTimeout || failureOf(error) === RequestFailure.Unauthorized) throw error;
    // It is modern and refused `initialize` after a slow start, or it is older and the probe killed it.
    return handshake(makeTransport, error instanceof ProtocolError ? PROBE_MS : NO_PROBE, options);
  }
}

async function handshake(
  makeTransport: () => Transport | PromiseLike<Transport>,
  probeTimeoutMs: number | undefined,
  options: ConnectOptions,
): Promise<Connection> {
  // The SDK times its requests, but not the opening of a transport.
  const timeout = new SdkError(SdkErrorCode.RequestTimeout, "It did not answer within a minute.");
  const deadline = new Deadline(options.signal, HANDSHAKE_MS, () => timeout);
  const { signal } = deadline;
  let connection: Connection | undefined;
  try {
    const transport = await abortable(Promise.resolve(makeTransport()), signal);
    connection = new Connection(options.owner, transport);
    await connection.open(probeTimeoutMs, signal);
    return connection;
  } catch (error) {
    await connection?.close();
    throw connection && !(error instanceof ProtocolError) ? connection.explain(error) : error;
  } finally {
    deadline.release();
  }
}
