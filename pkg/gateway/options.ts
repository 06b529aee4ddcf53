import { requireOption } from "../errors.js";
import type { HttpOptions } from "../http/options.js";
import { requireFunction, requireKnown } from "../options.js";
import type { HintPolicy, HintPolicyOptions } from "../server/policy.js";
import { SESSION_OPTIONS } from "../session/session.js";
import type { Authorized } from "./authorized.js";
import type { ResourceMetadata } from "./resource-metadata.js";

/** The gateway has many partitions, and no fence to make staleness safe. */
const REFUSED = ["partition", "fence", "maxStaleMs", "staleAcrossTokens"] as const;

export interface GatewayOptions extends Omit<HttpOptions, (typeof REFUSED)[number]> {
  /** The MCP endpoint that the gateway stands in front of. */
  upstream: string | URL;
  /** Called on every request but a preflight, hits included. A `Response` refuses the request. */
  authorize: (request: Request) => Authorized | Response | PromiseLike<Authorized | Response>;
  /** Tells OAuth clients where to sign in. `"upstream"` relays the server's own metadata. */
  resourceMetadata?: ResourceMetadata | "upstream" | undefined;
  /** The origins whose pages may call the gateway. Default: none. */
  origins?: readonly string[] | undefined;
  /** Hints for results that state none: a policy, or its options. */
  hints?: HintPolicy | HintPolicyOptions | undefined;
  /** A longer request is refused, and a longer reply streams through uncached. Default: 4 MiB. */
  maxBodyBytes?: number | undefined;
  /** What all requests in flight may hold together. The rest streams uncached. Default: 16 MiB. */
  maxBufferedBytes?: number | undefined;
  /** Called with the cause when the server cannot be reached, which the client is never told. */
  onError?: ((error: unknown) => void) | undefined;
}

/** A Worker's `ExecutionContext`, or the like. */
export interface GatewayContext {
  waitUntil(work: Promise<unknown>): void;
}

const SIZES = ["maxBodyBytes", "maxBufferedBytes"] as const;
const OWN = ["upstream", "authorize", "resourceMetadata", "origins", "hints", "onError", "fetch"];

export function checkGatewayOptions(options: GatewayOptions): void {
  const shared = SESSION_OPTIONS.filter((name) => !REFUSED.some((refused) => refused === name));
  requireKnown(options, "the options of createGateway", [...OWN, ...SIZES, ...shared]);
  requireFunction(options.authorize ?? null, "authorize");
  requireFunction(options.onError, "onError");
  for (const name of SIZES) {
    const { [name]: size = 1 } = options;
    requireOption(
      Number.isSafeInteger(size) && size > 0,
      `${name} must be a whole number above zero.`,
    );
  }
}
