/** Every part of the official SDK that this adapter uses and that the SDK's types keep private. */
import type {
  AuthProvider,
  CallToolRequest,
  CallToolRequestOptions,
  Client,
  ClientCapabilities,
  DiscoverResult,
  FetchLike,
  Implementation,
  jsonSchemaValidator,
  ListChangedHandlers,
  RequestOptions,
  ServerCapabilities,
  StandardSchemaV1,
  Transport,
  VersionNegotiationOptions,
} from "@modelcontextprotocol/client";
import type { Tree } from "../driver/tree.js";
import { requireOption } from "../errors.js";

/** How one protocol era reads results. */
export interface Codec {
  decodeResult(method: string, raw: Tree): unknown;
  validateResult(
    method: string,
    result: Tree,
  ):
    | { ok: true }
    | { ok: false; reason: "not-in-era" }
    | { ok: false; reason: "invalid"; message: string };
}

/** What the SDK does around a `tools/call`: headers before it, and a check of its output after. */
export type CallToolSteps = (
  params: CallToolRequest["params"],
  options: CallToolRequestOptions | undefined,
  send: (options: RequestOptions | undefined) => Promise<unknown>,
) => Promise<{ result: unknown; validateOutput(result: unknown): void }>;

export interface ClientInternals {
  readonly _capabilities: ClientCapabilities;
  readonly _listChangedConfig: ListChangedHandlers | undefined;
  readonly _supportedProtocolVersionsOption: string[] | undefined;
  readonly _versionNegotiation: VersionNegotiationOptions | undefined;
  _autoOpenedSubscription: unknown;
  _callToolSteps: CallToolSteps;
  _discoverResult: DiscoverResult | undefined;
  _instructions: string | undefined;
  _jsonSchemaValidator: jsonSchemaValidator;
  _serverCapabilities: ServerCapabilities | undefined;
  _serverVersion: Implementation | undefined;
  _excludeInvalidXMcpHeaderTools(page: Tree): void;
  _requestWithSchemaViaCodec(
    codec: Codec,
    request: { method: string; params?: Tree },
    schema: StandardSchemaV1,
    options: RequestOptions,
  ): Promise<Tree>;
  _wireCodec(): Codec;
}

const CLIENT_INTERNALS = [
  "_capabilities",
  "_listChangedConfig",
  "_supportedProtocolVersionsOption",
  "_versionNegotiation",
  "_autoOpenedSubscription",
  "_callToolSteps",
  "_discoverResult",
  "_instructions",
  "_jsonSchemaValidator",
  "_serverCapabilities",
  "_serverVersion",
  "_excludeInvalidXMcpHeaderTools",
  "_requestWithSchemaViaCodec",
  "_wireCodec",
] as const satisfies readonly (keyof ClientInternals)[];

/** Refuses an SDK that has moved any of them, as a key built on a missing one would be wrong. */
export function internalsOf(client: Client): ClientInternals {
  const missing = CLIENT_INTERNALS.find((name) => !(name in client));
  requireOption(
    missing === undefined,
    `This version of @modelcontextprotocol/client has no ${missing}. Update mcp-cache, or use version 2.6.`,
  );
  return client as unknown as ClientInternals;
}

export const TOKEN_TRACKER: unique symbol = /* @__PURE__ */ Symbol.for("mcp.tokenTracker");

/** The SDK's two HTTP transports have these members. */
export interface HttpTransport extends Transport {
  readonly _authProvider?: AuthProvider | undefined;
  readonly _requestInit?: RequestInit | undefined;
  _fetch?: FetchLike | undefined;
  /** How the SDK itself reads the token, which a transport that wraps another may pass on. */
  readonly [TOKEN_TRACKER]?: { read(): Promise<{ token: string | undefined }> };
}
