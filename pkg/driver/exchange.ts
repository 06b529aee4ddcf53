import { validateArguments } from "../schema.js";
import type { CallToolParams, SendOptions } from "../types.js";
import { type Core, isAuthStatus, type Shape } from "../wasm/generated/core.js";
import type { Body } from "./body.js";
import type { Identified, Job } from "./call.js";
import { errorCode } from "./fetch.js";
import type { Lookup } from "./lookup.js";
import { guarded } from "./observers.js";
import { NOT_JSON } from "./params.js";
import { abortable } from "./promises.js";
import type { Reporter } from "./reporter.js";
import type { Tree } from "./tree.js";

/** A call that a catalog lookup fences. */
export interface FencedCall {
  readonly params: CallToolParams;
  readonly checksArguments: boolean;
}

/** The requests that one call may have to send. */
export class Exchange implements Job {
  readonly shape: Shape;
  readonly namespace: string;

  /** `params` is the text that the call is keyed on. */
  constructor(
    private readonly reporter: Reporter,
    private readonly lookup: Lookup,
    private readonly params: string,
    readonly identified: Identified,
    private readonly purpose?: FencedCall | "background",
  ) {
    this.shape = lookup.shape;
    this.namespace = reporter.reader.namespace;
  }

  reread(): Identified | Promise<Identified> {
    return this.reporter.reader.read(this.lookup);
  }

  connect(signal: AbortSignal): Promise<unknown> | undefined {
    return this.lookup.connect?.(this.#options(signal));
  }

  fetch(cursor: string | undefined, signal: AbortSignal): unknown {
    // From the text, so that a caller who has since changed the object cannot poison the key.
    const params = this.#parse(this.params === NOT_JSON ? this.lookup.params : this.params);
    return this.#send(
      this.lookup.method,
      cursor === undefined ? params : { ...params, cursor },
      this.#options(signal),
    );
  }

  pass(): Promise<unknown> {
    return this.#sendOnce(this.lookup.method, this.#parse(this.lookup.params));
  }

  dispatch(catalog: Body, position: number): Promise<unknown> {
    const { params, checksArguments } = this.purpose as FencedCall;
    const tool = catalog.catalog().tools[position];
    if (checksArguments) validateArguments(tool?.inputSchema, params.arguments ?? {});
    return this.#sendOnce("tools/call", params, tool);
  }

  revalidate(): void {
    const { method, changed = this.reporter.reader.changed } = this.lookup;
    const tell = (isChanged: boolean) => isChanged && guarded(() => changed?.(method));
    this.refresh(false).then(tell, () => {});
  }

  /** Sends the same request in the background, and tells whether its result has changed. */
  refresh(announced: boolean): Promise<boolean> {
    const { reporter, lookup, params } = this;
    const { driver, reader } = reporter;
    const job = new Exchange(reporter, lookup, params, this.identified, "background");
    const ticket = driver.refreshes.start();
    const event = (core: Core, call: number) =>
      core.revalidate(call, reader.handle, lookup.method, params, lookup.shape, announced);
    return driver.begin<boolean>(event, job).finally(() => driver.refreshes.end(ticket));
  }

  isRefreshOf(reporter: Reporter): boolean {
    return this.purpose === "background" && this.reporter === reporter;
  }

  failed(error: unknown): void {
    // An adapter sees each status itself, and knows which credential got it.
    if (this.reporter.isAdapted) return;
    const status = (error as { status?: unknown } | null | undefined)?.status;
    if (typeof status === "number" && isAuthStatus(status)) void this.reporter.refused();
  }

  isShareable(error: unknown): boolean {
    return !this.lookup.isOwnFailure?.(error);
  }

  #options(signal: AbortSignal): SendOptions {
    return this.purpose === "background" ? { signal, background: true } : { signal };
  }

  #parse(params: Lookup["params"]): Tree | undefined {
    if (typeof params !== "string") return params;
    return params === "" ? undefined : JSON.parse(params);
  }

  #send(method: string, params: Tree | undefined, options: SendOptions): unknown {
    const send = this.lookup.send ?? this.reporter.reader.send;
    return send(method, params, options);
  }

  /** Sends a request that is this caller's alone. Its outcome may still be evidence of change. */
  async #sendOnce(
    method: string,
    params: Tree | undefined,
    tool?: SendOptions["tool"],
  ): Promise<unknown> {
    const { reporter } = this;
    const { signal } = this.lookup;
    const { rotations } = reporter.reader;
    // What the server tells the last user says nothing of the next one's entries.
    const isCurrent = (): boolean => rotations === reporter.reader.rotations;
    try {
      const sent = this.#send(method, params, {
        signal: signal ?? new AbortController().signal,
        tool,
      });
      const result = await (signal ? abortable(Promise.resolve(sent), signal) : sent);
      if (isCurrent()) reporter.replied(method, result);
      return result;
    } catch (error) {
      if (!isCurrent()) throw error;
      const code = errorCode(error);
      if (code !== undefined) reporter.failed(method, this.params, code);
      this.identified();
      this.failed(error);
      throw error;
    }
  }
}
