import type * as sdk from "@modelcontextprotocol/client";
import type { Lookup } from "../driver/lookup.js";
import type { Endpoint } from "../endpoint.js";
import { hasCode } from "../errors.js";
import { copyOptions } from "../session/session.js";
import type { ListMethod } from "../types.js";
import { find } from "./attempt.js";
import { BaseClient } from "./base-client.js";
import { ClientDriver } from "./driver.js";
import { type CallOptions, type CallParams, fenced, PASSED } from "./fence.js";
import { type CachedClientOptions, clientOptions, type FencedCallOptions } from "./options.js";
import { isList, LISTS } from "./results.js";

type ListParams = sdk.ListToolsRequest["params"];
type ReadParams = sdk.ReadResourceRequest["params"];
type Options = sdk.CacheableRequestOptions;
type InputFlow = Parameters<sdk.Client["_resolveNonCompleteResult"]>;

/** The official `Client`, with its lists, reads and discovery served through an `McpCache`. */
export class CachedClient extends BaseClient {
  /** The cache's view of this server. It can be used before `connect`. */
  readonly endpoint: Endpoint;
  readonly #driver: ClientDriver;

  constructor(info: sdk.Implementation, options: CachedClientOptions) {
    super(info, clientOptions(options));
    this.#driver = new ClientDriver(this, this.clientSettings, copyOptions(options));
    this.#driver.onUserChanged = () => this.forgetServer();
    const { identity, endpoint, tools } = this.#driver;
    const changed = (method: string) => this.#changed(method).catch((it) => this.onerror?.(it));
    this.#driver.reroute({ ...identity.route(), credential: identity.credentialOf, changed });
    this.endpoint = endpoint;
    for (const extension of options.extensions ?? []) tools.cover(extension);
  }

  override connect(transport: sdk.Transport, options?: sdk.ConnectOptions): Promise<void> {
    const { tools, reader } = this.#driver;
    const { rotations } = reader;
    tools.forget();
    return this.#driver.connect(transport, options, async (given) => {
      await super.connect(transport, given);
      if (rotations !== reader.rotations) this.forgetServer();
    });
  }

  /** The endpoint stays usable, and takes wasm memory again only if it is used. */
  override async close(): Promise<void> {
    // The requests that this fails say nothing of the server.
    this.#driver.discovery.isAssumed = false;
    this.#driver.closed();
    await super.close();
    this.#driver.free();
  }

  override get autoOpenedSubscription(): sdk.McpSubscription | undefined {
    return this.#driver.attachment?.subscription;
  }

  override async discover(options?: Options): Promise<sdk.DiscoverResult> {
    if (!this.#driver.isModern) return super.discover(options);
    const lookup = this.#driver.identity.discovery(options?.headers);
    const result = (await find(this.#driver, lookup, options)).copy() as sdk.DiscoverResult;
    this.describeServer(result);
    return result;
  }

  override listTools(params?: ListParams, options?: Options): Promise<sdk.ListToolsResult> {
    return this.#list("tools/list", params, options);
  }

  override listPrompts(params?: ListParams, options?: Options): Promise<sdk.ListPromptsResult> {
    return this.#list("prompts/list", params, options);
  }

  override listResources(params?: ListParams, options?: Options): Promise<sdk.ListResourcesResult> {
    return this.#list("resources/list", params, options);
  }

  override listResourceTemplates(
    params?: ListParams,
    options?: Options,
  ): Promise<sdk.ListResourceTemplatesResult> {
    return this.#list("resources/templates/list", params, options);
  }

  override async readResource(
    params: ReadParams,
    options?: Options,
  ): Promise<sdk.ReadResourceResult> {
    const lookup: Lookup = { method: "resources/read", shape: "result", params };
    return (await find(this.#driver, lookup, options)).copy() as sdk.ReadResourceResult;
  }

  /** With a `digest`, the call is sent only if the catalog is still the one it was planned against. */
  override callTool(params: CallParams, options?: FencedCallOptions): Promise<sdk.CallToolResult> {
    return this.#driver.tools.call(params, options, (...call) => super.callTool(...call));
  }

  /** A raw request is never cached, but a tool call is fenced as in `callTool`. */
  override request<M extends sdk.RequestMethod>(
    request: { method: M; params?: Record<string, unknown> },
    options?: sdk.RequestOptions,
  ): Promise<sdk.ResultTypeMap[M]>;
  override request<T extends sdk.StandardSchemaV1>(
    request: sdk.Request,
    resultSchema: T,
    options?: sdk.RequestOptions,
  ): Promise<sdk.StandardSchemaV1.InferOutput<T>>;
  override request(request: sdk.Request, ...rest: unknown[]): Promise<unknown> {
    const schema = "~standard" in Object(rest[0]) ? rest.splice(0, 1) : [];
    const options = rest[0] as sdk.RequestOptions | undefined;
    const { discovery } = this.#driver;
    const send = (sent: sdk.Request, given = options): Promise<unknown> => {
      const reply = Reflect.apply(super.request, this, [sent, ...schema, given]);
      return discovery.isAssumed ? discovery.testedBy(sent.method, reply, given?.signal) : reply;
    };
    if (request.method !== "tools/call") return send(request);
    return fenced(this.#driver, request.params as CallParams, options, (params, passed) =>
      send({ ...request, params }, passed),
    );
  }

  override listen(...request: Parameters<sdk.Client["listen"]>): Promise<sdk.McpSubscription> {
    if (!this.#driver.handshaking || !this.#driver.isModern) return super.listen(...request);
    // The SDK asks for its `listChanged` option. The stream that is about to open covers that.
    const closed = Promise.resolve("local" as const);
    return Promise.resolve({ honoredFilter: {}, closed, async close() {} });
  }

  protected override _onclose(): void {
    this.#driver.closed();
    super._onclose();
  }

  protected override _resolveNonCompleteResult(decoded: InputFlow[0], flow: InputFlow[1]) {
    const check = (flow.options as CallOptions | undefined)?.[PASSED];
    if (!check) return super._resolveNonCompleteResult(decoded, flow);
    const retry: typeof flow.retry = (params, leg) =>
      check(params as CallParams, (checked) => flow.retry(checked, leg));
    return super._resolveNonCompleteResult(decoded, { ...flow, retry });
  }

  async #list<T>(method: ListMethod, params?: ListParams, options?: Options): Promise<T> {
    const driver = this.#driver;
    // After a rotation, the server may offer this user other lists than the last.
    if (driver.open && driver.isModern && !this.getDiscoverResult())
      await this.discover({ signal: options?.signal, timeout: options?.timeout });
    const { field, capability, type } = LISTS[method];
    if (!this.getServerCapabilities()?.[capability] && !driver.options.enforceStrictCapabilities)
      return { [field]: [] } as T;
    const shape = params?.cursor === undefined ? "list" : "result";
    const lookup: Lookup = { method, shape, params, mode: options?.cacheMode, itemsOnly: true };
    try {
      return driver.tools.delivered(lookup, await find(driver, lookup, options)).copy() as T;
    } catch (error) {
      if (!hasCode(error, "cursor-loop")) throw error;
      // Some servers keep their place in the session and repeat one cursor, which the SDK allows.
      return super[`list${type}s`](params, options) as Promise<T>;
    }
  }

  /** A background refresh has found a change. Tells the host as the server's notification would. */
  async #changed(method: string): Promise<unknown> {
    if (!isList(method)) return this.discover();
    const { capability, field } = LISTS[method];
    const handler = field === capability && this.#driver.options.listChanged?.[capability];
    const notification = `notifications/${capability}/list_changed`;
    if (!handler) return this._onnotification({ jsonrpc: "2.0", method: notification });
    // The SDK's own handler would ask the server again, and exists only if the server notifies.
    if (handler.autoRefresh === false) return handler.onChanged(null, null);
    return this.#list<Record<typeof field, never[]>>(method).then(
      (list) => handler.onChanged(null, list[field]),
      (error: Error) => handler.onChanged(error, null),
    );
  }
}
