import type { Delivery } from "../driver/delivery.js";
import { CATALOG, type Lookup } from "../driver/lookup.js";
import { Endpoint } from "../endpoint.js";
import { hasCode } from "../errors.js";
import { Session } from "../session/session.js";
import type { Catalog, Frozen, Tool } from "../types.js";
import type { ServerApprovals } from "./approvals.js";
import { Churn } from "./churn.js";
import type { ToolAccess } from "./client/hub-client.js";
import { credentialWith, currentCredential } from "./credential.js";
import { freshCatalog, watchSteps } from "./endpoint.js";
import type { Entry } from "./entry.js";
import { authorityChanged } from "./errors.js";
import { isCurrent, type Listing, listingOf, type Policy, requireOffered } from "./listing.js";
import type { Settings } from "./options.js";
import type { CallTool } from "./tool.js";
import { Upstream } from "./upstream.js";
import { Waiter } from "./waiter.js";

/** What a server needs of the set that it is in. */
export interface ServerOwner {
  readonly settings: Settings;
  readonly partition: string;
  readonly approvals: ServerApprovals | undefined;
  readonly tools: ToolAccess;
  readonly callTool: CallTool;
  /** Something that subscribers can see may have changed. */
  changed(): void;
}

/** One server's tools. Its endpoint needs no SDK, and connects only when the cache has to ask. */
export class Server {
  readonly endpoint: Endpoint;
  readonly session: Session;
  readonly upstream: Upstream;
  readonly churn: Churn;
  readonly #lookup: Lookup = {
    ...CATALOG,
    connect: (options) => this.upstream.connect(options),
    changed: () => this.#catchUp(),
  };
  readonly #waiter: Waiter;
  #catalog: Catalog | undefined;
  #listing: Listing | undefined;
  #isClosed = false;
  #unwatch: (() => void) | undefined;

  constructor(
    public entry: Entry,
    private readonly owner: ServerOwner,
  ) {
    const { settings, partition } = owner;
    this.session = new Session({
      ...entry.lifetimes,
      cache: settings.cache,
      namespace: entry.namespace,
      partition,
      credential: () => currentCredential(entry),
      // The revision and the session are left out, as they are unknown until there is a connection.
      context: { name: entry.name, capabilities: settings.capabilities ?? {} },
      sessions: "shared",
      // The hub's plans are by qualified name, and span its servers.
      fence: false,
    });
    this.session.reader.send = (...request) => this.upstream.send(...request);
    this.endpoint = new Endpoint(this.session);
    this.churn = new Churn(owner.changed);
    this.#waiter = new Waiter(settings.waitMs);
    if (entry.authProvider) this.session.reader.anonymous = credentialWith(entry, undefined);
    this.upstream = new Upstream({
      entry,
      settings,
      session: this.session,
      tools: owner.tools,
      toolsChanged: async () => {
        this.churn.note();
        if (await this.session.revalidate(this.#lookup)) this.#catchUp();
      },
      statusChanged: owner.changed,
    });
  }

  /** The last catalog that was loaded, under the approvals as they are now. */
  get listing(): Listing | undefined {
    const catalog = this.#catalog;
    if (!catalog) return undefined;
    const policy = this.#policy();
    if (!this.#listing || !isCurrent(this.#listing, catalog, policy)) {
      this.#listing = listingOf(this.entry.name, catalog, policy, this.owner.callTool);
      this.owner.approvals?.shown(this.#listing.changes);
    }
    return this.#listing;
  }

  /** Loads the catalog from the cache or the server. A failure shows in the status too. */
  async load(options?: Pick<Lookup, "mode" | "signal" | "connect">): Promise<Listing> {
    const isFirst = !this.#catalog;
    try {
      const delivery = await this.#lookUp({ ...this.#lookup, ...options });
      const listing = await this.adopt(delivery.catalog());
      if (delivery.disposition === "hit") return listing;
      this.upstream.listSucceeded();
      // A host may exit as soon as it has its tools, and every start would then be a first run.
      if (isFirst) await this.session.driver.written();
      return listing;
    } catch (error) {
      options?.signal?.throwIfAborted();
      throw this.#isClosed ? error : this.upstream.listFailed(error);
    }
  }

  /** Tells whether the catalog was loaded within `waitMs`. If not, it goes on loading. */
  loadInTime(): Promise<boolean> {
    return this.#waiter.wait((onMiss) =>
      this.load({
        connect: (options) => {
          onMiss();
          return this.upstream.connect(options);
        },
      }),
    );
  }

  /** Lists now, whatever is cached or has failed. It never rejects. */
  async refresh({ maySignIn = false } = {}): Promise<void> {
    const list = () => this.load({ mode: "refresh" });
    this.upstream.endCoolOff();
    await (maySignIn ? this.upstream.connector.allowingSignIn(list) : list()).catch(() => {});
  }

  /** Makes `catalog` the last one. None of its tools is offered until there is a baseline. */
  async adopt(catalog: Catalog): Promise<Listing> {
    await this.owner.approvals?.trustFirst(catalog.tools);
    if (this.#isClosed) throw authorityChanged();
    if (catalog.digest !== this.#catalog?.digest) {
      this.upstream.listSucceeded();
      this.churn.note();
    }
    this.#catalog = catalog;
    this.#waiter.arrived();
    this.owner.changed();
    return this.listing as Listing;
  }

  /** The fence has found `definition` in the server's list. Throws unless it is allowed here. */
  verified(definition: Frozen<Tool>): void {
    this.upstream.listSucceeded();
    requireOffered(this.entry.name, definition, this.#policy());
  }

  /** Keeps `listing` up to date for subscribers. It costs a look after each step of the cache. */
  watch(): void {
    if (this.#unwatch) return;
    this.#unwatch = watchSteps(this.endpoint, this.owner.changed);
    // Another tab or a background refresh may have brought other tools.
    this.endpoint.subscribe((state) => state === "fresh" && this.#catchUp());
  }

  close(options: { endSession: boolean }): Promise<void> {
    this.#isClosed = true;
    this.#catalog = undefined;
    this.#unwatch?.();
    this.endpoint.close();
    return this.upstream.connector.close(options);
  }

  async #lookUp(lookup: Lookup): Promise<Delivery> {
    try {
      return await this.session.lookup(lookup);
    } catch (error) {
      // It may have joined the request of another hub on this cache, which has closed since.
      if (!hasCode(error, "authority-changed") || this.#isClosed) throw error;
      return this.session.lookup(lookup);
    }
  }

  #policy(): Policy {
    return { disabledTools: this.entry.disabledTools, accepted: this.owner.approvals?.accepted() };
  }

  #catchUp(): void {
    if (!this.#unwatch) return;
    const fresh = freshCatalog(this.endpoint);
    (fresh ? this.adopt(fresh) : this.load()).catch((error) => this.upstream.listFailed(error));
  }
}
