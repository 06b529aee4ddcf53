import type * as sdk from "@modelcontextprotocol/client";
import type { Delivery } from "../driver/delivery.js";
import { errorCode } from "../driver/fetch.js";
import { CATALOG, type Lookup } from "../driver/lookup.js";
import { copy } from "../driver/tree.js";
import { hasCode } from "../errors.js";
import type { CatalogState } from "../types.js";
import { find } from "./attempt.js";
import type { Connection } from "./connection.js";
import { type CallParams, fenced } from "./fence.js";
import type { FencedCallOptions } from "./options.js";
import { OutputSchemas } from "./output-schemas.js";

type Call<T> = (params: CallParams, options?: FencedCallOptions) => Promise<T>;

const TASKS_EXTENSION = "io.modelcontextprotocol/tasks";
const HEADER_MISMATCH = -32020;

/** Gives each tool call its definition, from which the SDK makes headers and checks the output. */
export class ToolCalls {
  readonly #schemas = new OutputSchemas();
  /** The tools that this client saw last. As in the SDK, they outlast their lifetime here. */
  #listed: readonly sdk.Tool[] | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly state: () => CatalogState,
  ) {}

  /** Notes any result that the client or its endpoint gives out. */
  delivered({ method, shape, mode }: Lookup, delivery: Delivery): Delivery {
    const { body } = delivery;
    const given = method === CATALOG.method && (body.tree() as Partial<sdk.ListToolsResult>).tools;
    if (!given) return delivery;
    // What the cache could not take in is its caller's to change.
    const tools = body.untouched ? (copy(given) as sdk.Tool[]) : given;
    const isCatalog = shape === "list" && mode !== "bypass";
    this.connection.listed(tools, isCatalog);
    if (isCatalog) this.#listed = tools;
    return delivery;
  }

  /** The fence's plans stay, as a model may still hold tools from before a reconnect. */
  forget(): void {
    this.#listed = undefined;
  }

  /** Makes a whole call through `send`, and once more after a header mismatch. */
  call<T>(params: CallParams, options: FencedCallOptions | undefined, send: Call<T>): Promise<T> {
    const own = options && !("digest" in options) ? options.toolDefinition : undefined;
    const attempt = (again: boolean): Promise<T> =>
      fenced(this.connection, params, options, async (checked, passed, planned) => {
        const tool = planned ?? own ?? (await this.#definition(params.name, passed, again));
        return send(checked, { ...passed, toolDefinition: this.#schemas.definition(tool) });
      });
    return attempt(false).catch((error: unknown) => {
      // A legacy server may mean anything by that code, and may have run the tool.
      if (errorCode(error) !== HEADER_MISMATCH || !this.connection.isModern || own) throw error;
      return attempt(true);
    });
  }

  /** The tasks extension makes its calls past the client's `callTool`. */
  cover(extension: { id: string; callTool?: Call<unknown> }): void {
    const call = extension.callTool?.bind(extension);
    if (extension.id !== TASKS_EXTENSION || !call) return;
    extension.callTool = (params, options) => this.call(params, options, call);
  }

  async #definition(name: string, { signal, timeout }: sdk.RequestOptions, refresh: boolean) {
    if (!this.#listed || refresh || !["stale", "empty"].includes(this.state())) {
      // A client that has never listed tools does not start now, but it uses a cached catalog.
      const onlyIfCached = !this.#listed && !refresh;
      const given = {
        signal,
        timeout,
        onlyIfCached,
        cacheMode: refresh ? "refresh" : "use",
      } as const;
      const found = await find(this.connection, CATALOG, given).catch((error: unknown) => {
        // The call can do without a definition, but not without its user.
        if (hasCode(error, "authority-changed")) throw error;
      });
      this.#listed = (found?.body.items() ?? []) as readonly sdk.Tool[];
    }
    // With no definition at all, the SDK would add a recovery of its own.
    const blank: sdk.Tool = { name, inputSchema: { type: "object" } };
    return this.#listed.findLast((tool) => tool.name === name) ?? blank;
  }
}
