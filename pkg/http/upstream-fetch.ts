import { concat } from "../bytes.js";
import { Unshared, WireResult } from "../driver/lookup.js";
import { Deferred } from "../driver/promises.js";
import { type ByteStream, discard } from "../streams.js";
import { forbidsReuse, isUnhinted } from "../wasm/generated/core.js";
import { notify, send } from "./forward.js";
import { type RpcRequest, ServerMessage } from "./message.js";
import type { Answer, Detail, ProxiedRequest } from "./proxied-request.js";
import { formatOf, relay } from "./relay.js";

/**
 * One cacheable request to the server. The response is read ahead, within the limit, until its
 * result is known, so that no joiner waits on a slow sender. Every byte is kept for the sender
 * meanwhile, in case that the result is not all there is to it.
 */
export class UpstreamFetch {
  readonly #outcome = new Deferred<WireResult | Unshared>();
  /** What the engine is told. */
  readonly outcome = this.#outcome.promise;
  /** The server's response, if the engine was given its result. */
  source: Response | undefined;
  /** Why the sender must get the server's own response, if it must. */
  kept: Detail | undefined;
  readonly #controller = new AbortController();
  #response: Response | undefined;
  #body: ByteStream | undefined;
  #isHandedOver = false;
  /** The sender's signal rules a response that it has, and the engine's one that it has not. */
  readonly #follow = () => this.#isHandedOver && this.abort(this.proxied.signal?.reason);

  /** `streaming` is called when something should not wait for the result, if there is a sender. */
  constructor(
    private readonly proxied: ProxiedRequest,
    private readonly rpc: RpcRequest,
    unwanted: AbortSignal,
    private readonly streaming: (() => void) | undefined,
  ) {
    const abort = () => this.#isHandedOver || this.abort(unwanted.reason);
    unwanted.addEventListener("abort", abort);
    // On workerd, a listener would keep the whole reply until the next full garbage collection.
    Promise.allSettled([this.outcome]).then(() => unwanted.removeEventListener("abort", abort));
    proxied.session.cancellation(proxied.headers, rpc.id, this.outcome).then(() => this.#cancel());
    this.#travel().catch((error: unknown) => this.#fail(error));
  }

  handOver(cacheStatus: string): Answer {
    this.#isHandedOver = true;
    return { response: this.#response, body: this.#body, cacheStatus };
  }

  abort(reason: unknown): void {
    this.#controller.abort(reason);
    this.#fail(reason);
  }

  /** Lets go of the connection, unless the sender has it. */
  close(): void {
    if (!this.#isHandedOver) discard(this.#body ?? this.#response?.body);
  }

  /** The server will never answer, so the sender is let go and joiners send their own. */
  #cancel(): void {
    if (this.#outcome.isSettled) return;
    this.#keep("unshareable");
    if (this.#isHandedOver) return;
    this.close();
    this.#controller.abort();
    this.#response = new Response(null, { status: 202 });
    this.#body = undefined;
  }

  async #travel(): Promise<void> {
    const { proxied, rpc } = this;
    const outcome = this.#outcome;
    const response = await send(proxied, this.#controller.signal);
    // The host's `fetch` may pay the signal no heed.
    if (outcome.isSettled) return discard(response.body);
    this.#response = response;
    const format = response.ok && formatOf(response);
    if (!format) return this.#keep(response.ok ? "malformed-result" : "server-error");
    if (forbidsReuse(response.headers.get("vary") ?? "")) this.#keep("unshareable");
    const limit = proxied.session.replyLimit;
    let size = 0;
    proxied.signal?.addEventListener("abort", this.#follow);
    this.#body = relay(response, {
      limit,
      event: (id) => proxied.session.passed(proxied.headers, id, rpc),
      admits: (bytes) => {
        size += bytes;
        if (outcome.isSettled) return true;
        const isAdmitted = proxied.reserve?.(bytes) ?? true;
        if (!isAdmitted || size > limit) this.#keep("too-large");
        return isAdmitted;
      },
      message: (text) => this.#receive(new ServerMessage(text, rpc.id), format === "json"),
      readsAhead: () => !outcome.isSettled,
      ended: (failure) => {
        proxied.signal?.removeEventListener("abort", this.#follow);
        // A legacy server may end a stream early, for the client to resume it.
        if (!outcome.isSettled) failure ? this.#fail(failure.error) : this.#keep("unshareable");
      },
    });
  }

  #receive(message: ServerMessage, isWholeBody: boolean): unknown {
    const { kind, bytes } = message;
    const { session, plans } = this.proxied;
    const { method, subject } = this.rpc;
    const applied = notify(this.proxied, message);
    if (kind === "result") {
      this.source = this.#response;
      session.cursors.note(method, subject, bytes);
      if (method === "tools/list") session.fetchedTools();
      if (method === "tools/list" && this.kept && this.streaming) plans?.listed(bytes);
      this.#outcome.resolve(new WireResult(this.#hinted(bytes)));
    } else if (kind === "error") {
      this.kept ??= "server-error";
      // It is plain data, so each joiner can answer it under its own id.
      this.#outcome.reject(message);
    } else if (kind === "notification" || kind === "ping") {
      this.kept ??= "streamed";
      this.streaming?.();
    } else {
      this.#keep(isWholeBody ? "malformed-result" : "unshareable");
    }
    return applied;
  }

  #hinted(result: Uint8Array): Uint8Array {
    const { hints } = this.proxied.session.upstream;
    if (!hints || !isUnhinted(result)) return result;
    const fields = JSON.stringify(hints.apply(this.rpc.method, {})).slice(1);
    const opening = result.subarray(0, -1);
    const isEmpty = !opening.includes(0x22);
    return concat([opening, isEmpty ? fields : `,${fields}`]);
  }

  #keep(why: Detail): void {
    this.kept ??= why;
    this.#outcome.resolve(new Unshared(undefined));
  }

  /** A stream that the sender has may end by the sender's doing, so joiners then send their own. */
  #fail(error: unknown): void {
    if (this.#isHandedOver) this.#keep("unshareable");
    else this.#outcome.reject(error);
  }
}
