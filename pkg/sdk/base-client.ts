import * as sdk from "@modelcontextprotocol/client";
import { withLegacyFallback } from "./probe.js";

/** What a client says of itself that can change a server's answers. */
export interface ClientSettings {
  capabilities: sdk.ClientCapabilities;
  /** The host's own choice, if it made one. */
  negotiation?: sdk.VersionNegotiationOptions | undefined;
  versions?: readonly string[] | undefined;
}

interface ServerDescription {
  readonly discovery?: sdk.DiscoverResult;
  readonly capabilities: sdk.ServerCapabilities | undefined;
  readonly serverInfo?: sdk.Implementation | undefined;
}

/** The official client, but that it probes by default, tells its settings and can forget a server. */
export class BaseClient extends sdk.Client {
  // Extensions use the client inside the SDK's constructor, before any `#field` exists.
  declare protected clientSettings: ClientSettings;
  /** Takes the place of what the handshake said. */
  declare private description: ServerDescription | undefined;

  constructor(info: sdk.Implementation, options: sdk.ClientOptions) {
    const { versionNegotiation: chosen } = options;
    super(info, { ...options, versionNegotiation: { ...chosen, mode: chosen?.mode ?? "auto" } });
    const registered = this.clientSettings?.capabilities ?? {};
    this.clientSettings = {
      capabilities: sdk.mergeCapabilities({ ...options.capabilities }, registered),
      negotiation: chosen,
      versions: options.supportedProtocolVersions,
    };
  }

  override connect(transport: sdk.Transport, options?: sdk.ConnectOptions): Promise<void> {
    // A resumed session has no handshake to learn from.
    if (transport.sessionId === undefined) this.description = undefined;
    const { mode, probe } = this.clientSettings.negotiation ?? {};
    const connect = () => super.connect(transport, options);
    if (mode) return connect();
    return withLegacyFallback(transport, connect, probe?.timeoutMs ?? options?.timeout);
  }

  override async close(): Promise<void> {
    await super.close();
    if (!this.transport) this.description = undefined;
  }

  override registerCapabilities(added: sdk.ClientCapabilities): void {
    super.registerCapabilities(added);
    this.clientSettings ??= { capabilities: {} };
    const { capabilities } = this.clientSettings;
    this.clientSettings.capabilities = sdk.mergeCapabilities(capabilities, added);
  }

  override setVersionNegotiation(options: sdk.VersionNegotiationOptions | undefined): void {
    super.setVersionNegotiation(options);
    this.clientSettings ??= { capabilities: {} };
    this.clientSettings.negotiation = { ...options, mode: options?.mode ?? "legacy" };
  }

  override getDiscoverResult(): sdk.DiscoverResult | undefined {
    return this.description ? this.description.discovery : super.getDiscoverResult();
  }

  override getInstructions(): string | undefined {
    return this.description ? this.description.discovery?.instructions : super.getInstructions();
  }

  override getServerCapabilities(): sdk.ServerCapabilities | undefined {
    return this.description ? this.description.capabilities : super.getServerCapabilities();
  }

  override getServerVersion(): sdk.Implementation | undefined {
    return this.description ? this.description.serverInfo : super.getServerVersion();
  }

  /** Makes `discovery` what the getters say of the server. */
  protected describeServer(discovery: sdk.DiscoverResult): void {
    const info = discovery._meta?.[sdk.SERVER_INFO_META_KEY];
    const serverInfo = sdk.isSpecType.Implementation(info) ? info : undefined;
    this.description = { discovery, capabilities: discovery.capabilities, serverInfo };
  }

  /** Drops what the server told the last user, but for the protocol's own flags. */
  protected forgetServer(): void {
    const capabilities = this.getServerCapabilities();
    const { experimental: _, extensions: __, ...flags } = capabilities ?? {};
    this.description = { capabilities: capabilities && flags };
  }
}
