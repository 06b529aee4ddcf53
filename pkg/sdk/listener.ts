import * as sdk from "@modelcontextprotocol/client";
import { isAuthStatus } from "../session/headers.js";
import type { Stream } from "../session/listener.js";
import type { Session } from "../session/session.js";
import { reopenAfter } from "../wasm/generated/core.js";
import { rpcCode, statusOf } from "./errors.js";

const LISTS = ["tools", "prompts", "resources"] as const;
export type Wanted = (list: (typeof LISTS)[number]) => unknown;

/** Asks for the changes of each wanted list that the client's server says it announces. */
export function filterFor(client: sdk.Client, wanted?: Wanted): sdk.SubscriptionFilter | undefined {
  const announced = LISTS.filter((list) => client.getServerCapabilities()?.[list]?.listChanged);
  const entries = announced.filter(wanted ?? Boolean).map((list) => [`${list}ListChanged`, true]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Keeps one `subscriptions/listen` stream open until it is stopped. */
export class Listener {
  /** The stream that was opened last. */
  subscription: sdk.McpSubscription | undefined;
  readonly #controller = new AbortController();
  #stream: Stream | undefined;
  #isStopped = false;
  #waitMs = 0;
  #stopWaiting: (() => void) | undefined;

  constructor(
    private readonly client: sdk.Client,
    private readonly session: Session,
    private readonly filter: sdk.SubscriptionFilter,
  ) {}

  /** Gives the error, if this try fails. */
  async open(): Promise<unknown> {
    const { client, filter } = this;
    this.#stream = this.session.listen(filter);
    try {
      this.subscription = await client.listen(filter, { signal: this.#controller.signal });
      const opened = Date.now();
      this.#stream.acknowledged(this.subscription.honoredFilter);
      void this.subscription.closed.then((by) => this.#ended(by !== "local", Date.now() - opened));
    } catch (error) {
      if (this.#isStopped) return;
      // Asking again after a 401 or 403 would start the user's sign-in over and over.
      this.#ended(!isAuthStatus(statusOf(error)) && rpcCode(error) !== sdk.METHOD_NOT_FOUND, 0);
      // An HTTP transport has reported its own failure already.
      if (!(error instanceof sdk.SdkHttpError)) client.onerror?.(error as Error);
      return error;
    }
  }

  /** A connection that is closing ends the stream by itself. */
  stop({ endStream }: { endStream: boolean }): void {
    this.#isStopped = true;
    this.#stream?.closed();
    this.#stopWaiting?.();
    if (endStream) this.#controller.abort();
  }

  #ended(reopen: boolean, lastedMs: number): void {
    this.#stream?.closed();
    if (this.#isStopped || !reopen) return;
    this.#waitMs = reopenAfter(this.#waitMs, lastedMs);
    const { clock } = this.session.driver;
    this.#stopWaiting = clock.after(this.#waitMs, () => this.open(), { unref: true });
  }
}
