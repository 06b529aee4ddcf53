import { driverOfCache, type McpCache } from "../cache.js";
import { EndpointDriver } from "../driver/endpoint-driver.js";
import type { Route } from "../driver/lookup.js";
import { requireOption } from "../errors.js";
import { ENDPOINT_SETTINGS, nameText } from "../options.js";
import type { EndpointSettings, Mode, Params } from "../types.js";
import * as core from "../wasm/generated/core.js";
import { Listener, type Stream } from "./listener.js";
import { Plans } from "./plans.js";
import { Recent } from "./recent.js";

/** What every adapter takes. */
export interface SessionOptions extends EndpointSettings {
  cache: McpCache;
  /** `"shared"` is your word that a legacy server's lists do not vary by session. */
  sessions?: "separate" | "shared" | undefined;
  /**
   * Whether the client's own tool call is sent only if the tool is still as the client was given it.
   * Default: `true` with `minTtlMs` or `maxStaleMs`, and otherwise `false`.
   */
  fence?: boolean | undefined;
}

export const SESSION_OPTIONS = [...ENDPOINT_SETTINGS, "cache", "sessions", "fence"] as const;

/** A copy, as the host may change its object. An inherited `credential` must not go missing. */
export function copyOptions<Options extends Partial<SessionOptions>>(options: Options): Options {
  return {
    ...options,
    ...Object.fromEntries(SESSION_OPTIONS.map((name) => [name, options[name]])),
  };
}

/** What is known of a request's sender. */
export interface Sender {
  readonly sessionId?: string | undefined;
  /** It carries a DPoP proof. */
  readonly hasProof?: boolean | undefined;
  /** Its credential or session was first seen in another partition. */
  readonly foreign?: boolean | undefined;
}

/** The request that got a status. */
interface Answered {
  /** Its HTTP method, if that is known. */
  readonly verb?: string | undefined;
  readonly sessionId?: string | undefined;
  readonly credential: NonNullable<Route["credential"]>;
}

const REMEMBERED_SESSIONS = 256;
const ACKNOWLEDGED = "notifications/subscriptions/acknowledged";

/**
 * An endpoint that shows its client's traffic to the core, which decides what it means. It knows no
 * transport and no SDK, and outlives any number of connections. Each adapter gives it a route.
 */
export class Session extends EndpointDriver {
  /** Whether the client's own tool calls go through `plans`. */
  readonly fences: boolean;
  readonly plans: Plans;
  readonly #listener: Listener;
  readonly #sharesSessions: boolean;
  /** Of the legacy sessions that have ever been refused or closed. */
  readonly #health = new Recent<core.Health>(REMEMBERED_SESSIONS);
  #questions = 0;
  #servesGet = false;
  #isAhead = false;

  constructor(options: SessionOptions) {
    const settings = ENDPOINT_SETTINGS.map((name) => [name, options[name]]);
    super(driverOfCache(options.cache), { ...Object.fromEntries(settings), send() {} });
    const { sessions = "separate", fence = !!(options.minTtlMs || options.maxStaleMs) } = options;
    requireOption(
      sessions === "separate" || sessions === "shared",
      'sessions must be "separate" or "shared".',
    );
    requireOption(typeof fence === "boolean", "fence must be true or false.");
    this.fences = fence;
    this.plans = new Plans(options.digestFields && [...options.digestFields]);
    this.#sharesSessions = sessions === "shared";
    this.#listener = new Listener(
      (state) => this.setListener(state),
      options.droppedTtlMs !== undefined,
    );
  }

  /** How far the cache may answer this sender. */
  access({ sessionId, hasProof = false, foreign = false }: Sender): core.Access {
    const isLost = this.#healthOf(sessionId) !== core.Health.Live;
    return core.accessOf(foreign, isLost, hasProof, this.fences);
  }

  /** The mode for a sender who asks for `mode`. */
  modeFor(sender: Sender, mode: Mode = "use"): Mode {
    const isLost = sender.sessionId && this.access(sender) === "refresh";
    return isLost && mode === "use" ? "refresh" : mode;
  }

  isCacheable(method: string): boolean {
    return this.driver.methods[method] !== undefined;
  }

  /** Whether the key for `method` leaves out the legacy session. */
  sharesSession(method: string): boolean {
    return this.#sharesSessions && core.isSameInEverySession(method);
  }

  /** Call it before a request. What it gives tells, after the reply, whether that may be shared. */
  watch(): () => boolean {
    const questions = this.#questions;
    return () => questions === this.#questions;
  }

  /** A notification stream has been asked for. A legacy one has no `filter`. */
  listen(filter?: unknown): Stream {
    return this.#listener.add(filter);
  }

  /** Any message from the server, and its stream if it listens. Memory follows at once. It never rejects. */
  async received({ id, method, params }: Params, stream?: Stream): Promise<void> {
    if (method === ACKNOWLEDGED) stream?.acknowledged(Object(params).notifications);
    else stream?.notified();
    if (typeof method !== "string") return;
    if (id === undefined) await this.notify({ method, params });
    else if (core.isQuestion(method)) this.#questions++;
  }

  /** Notes tools that the client was given, which must never change. */
  listed(tools: readonly unknown[], isCatalog: boolean): void {
    if (this.fences) this.plans.listed(tools);
    this.#isAhead ||= !isCatalog;
  }

  /**
   * Call it before a fence. After a refusal, what it gives tells whether to try again, as the client
   * may have had newer tools than the catalog.
   */
  watchPlan(): () => boolean {
    const wasAhead = this.#isAhead;
    return () => {
      if (this.#isAhead) this.fetchedTools();
      this.#isAhead = false;
      return wasAhead;
    };
  }

  /** Ends the entries of a list that is known to have changed, as its notification would. */
  outdated(method: string): Promise<void> {
    return this.received({ method: `notifications/${method.split("/")[0]}/list_changed` });
  }

  /** The HTTP status of any request. It rejects only if `credential` does. */
  async status(status: number, { verb, sessionId, credential }: Answered): Promise<void> {
    const isOk = status >= 200 && status < 300;
    this.#servesGet ||= verb === "GET" && isOk;
    // Until a `GET` has worked, its 400 or 404 may be about the route and not the session.
    if (sessionId && (verb !== "GET" || this.#servesGet)) {
      const before = this.#healthOf(sessionId);
      const after =
        verb === "DELETE" && isOk ? core.Health.Ended : core.healthAfter(before, status);
      if (after !== before) this.#health.set(sessionId, after);
    }
    if (core.isAuthStatus(status)) await this.unauthorized(await credential());
  }

  /** The last user's plans and streams are not the next one's. */
  override async rotate(partition: string | null): Promise<void> {
    const text = partition === null ? undefined : nameText(partition, "partition");
    if (text === this.reader.partition) return super.rotate(partition);
    // Subscribers run in each step of the engine, and none may find the two users mixed.
    this.forgetUser();
    const erased = super.rotate(partition);
    this.#listener.disown();
    return erased;
  }

  protected forgetUser(): void {
    this.plans.forget();
  }

  #healthOf(sessionId: string | undefined): core.Health {
    return (sessionId ? this.#health.get(sessionId) : undefined) ?? core.Health.Live;
  }
}
