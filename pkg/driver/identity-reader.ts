import { checked, McpCacheError } from "../errors.js";
import { contextText, nameText, requireCredential } from "../options.js";
import type { EndpointOptions, ListenerState, Send } from "../types.js";
import { Handle } from "../wasm/generated/core.js";
import type { Identified } from "./call.js";
import type { Driver } from "./driver.js";
import type { Lease } from "./handles.js";
import { type Lookup, type Route, type RouteCredential, UNREADABLE } from "./lookup.js";
import { abortable, isThenable } from "./promises.js";

export function userChanged(): McpCacheError {
  return new McpCacheError(
    "authority-changed",
    "The partition was rotated or cleared while this call waited for its credential or connection. Call again as the current user.",
  );
}

/** Who is asking through one endpoint, and how. It keeps the core's handle told. */
export class IdentityReader {
  /** As JSON text. */
  readonly namespace: string;
  /** The endpoint's own route. */
  send: Send;
  credential: Route["credential"];
  context: (method: string) => string;
  changed: Route["changed"];
  serverTtlOnly = false;
  /** The credential by which an adapter says that there is no token. */
  anonymous = "";
  /** What the endpoint's own `credential` gave last. */
  last: { readonly credential: RouteCredential; readonly isAsync: boolean } | undefined;
  /** As last reported, which a new handle must be told again. */
  listener: ListenerState | undefined;
  /** As JSON text, until it is signed out. */
  partition: string | undefined;
  /** Whether the client has fetched tools past the catalog, which a new handle must be told too. */
  hasFetchedTools = false;
  /** Goes up with each change of partition. */
  rotations = 0;
  readonly lease: Lease = { handle: undefined, isUsed: false, isPinned: false };
  readonly #settings: EndpointOptions;
  #toldCredential: RouteCredential;
  #toldContext = "";
  #toldServerTtlOnly = false;

  constructor(
    private readonly driver: Driver,
    options: EndpointOptions,
  ) {
    this.namespace = nameText(options.namespace, "namespace");
    this.partition = nameText(options.partition, "partition");
    this.#settings = { ...options };
    const context = contextText(options.context);
    checked(() => this.#open());
    this.send = options.send;
    this.credential = options.credential;
    this.context = () => context;
  }

  /** The pool may free it in any later tick, so ask each time. */
  get handle(): Handle {
    const { lease } = this;
    lease.isUsed = true;
    return lease.handle ?? this.#open();
  }

  /** Tells the core who is asking, and gives the handle to ask with. */
  tell(credential: RouteCredential, context: string, serverTtlOnly = this.serverTtlOnly): Handle {
    const { handle } = this;
    const isTold =
      credential === this.#toldCredential &&
      context === this.#toldContext &&
      serverTtlOnly === this.#toldServerTtlOnly;
    if (isTold) return handle;
    if (credential !== UNREADABLE) requireCredential(credential);
    // No JSON text is "?", so an unreadable credential is never taken for the lack of one.
    const text = credential == null ? "" : (JSON.stringify(credential) ?? "?");
    const isAnonymous = !credential || credential === this.anonymous;
    handle.identify(text, context, isAnonymous, credential === UNREADABLE, serverTtlOnly);
    this.#toldCredential = credential;
    this.#toldContext = context;
    this.#toldServerTtlOnly = serverTtlOnly;
    return handle;
  }

  /** Notes a rotation, after which the core knows no credential or context. */
  rotated(partition: string | undefined): void {
    if (partition !== this.partition) this.rotations++;
    this.hasFetchedTools &&= partition === this.partition;
    this.partition = partition;
    this.#untell();
  }

  /** Pairs a credential with the route's context as it is now. */
  identity(credential: RouteCredential, route: Lookup): Identified {
    const context = (route.context ?? this.context)(route.method);
    const identified = (): void => void this.tell(credential, context, route.serverTtlOnly);
    // A wrong credential must fail here, in the reader's hands.
    identified();
    return identified;
  }

  credentialOf(route: Route): RouteCredential | PromiseLike<RouteCredential> {
    if (route.credential) return route.credential();
    const credential = this.credential?.();
    const isKnown = this.last?.isAsync === false && this.last.credential === credential;
    if (!isKnown && !isThenable(credential)) this.last = { credential, isAsync: false };
    return credential;
  }

  /** Reads the route's credential and context. */
  read(route: Lookup): Identified | Promise<Identified> {
    const credential = this.credentialOf(route);
    if (!isThenable(credential)) return this.identity(credential, route);
    return this.once(credential, route, undefined, (value) => this.identity(value, route));
  }

  /** Goes on with an asynchronous credential, unless the partition is changed or erased meanwhile. */
  async once<T>(
    pending: PromiseLike<RouteCredential>,
    route: Route,
    signal: AbortSignal | undefined,
    proceed: (credential: RouteCredential) => T | Promise<T>,
  ): Promise<T> {
    const { driver, rotations } = this;
    const erasures = driver.core.erasures();
    const credential = await abortable(pending, signal);
    signal?.throwIfAborted();
    if (rotations !== this.rotations || driver.core.erasedSince(this.handle, erasures))
      throw userChanged();
    if (!route.credential) this.last = { credential, isAsync: true };
    return proceed(credential);
  }

  #open(): Handle {
    const { driver, namespace, listener } = this;
    const handle = new Handle(driver.core, namespace, this.partition ?? "", this.#settings);
    driver.handles.add(this.lease, handle);
    this.#untell();
    // A new handle does not know since when the listener has been up.
    for (const state of listener ? (["dropped", listener] as const) : [])
      driver.step((core) => core.listener(handle, state), { namespace: null });
    if (this.hasFetchedTools) driver.step((core) => core.fetchedTools(handle), { namespace: null });
    return handle;
  }

  #untell(): void {
    this.#toldCredential = undefined;
    this.#toldContext = "";
    this.#toldServerTtlOnly = false;
  }
}
