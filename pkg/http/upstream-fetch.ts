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

  /** `streaming` is called when something should not wait for the result, if there is a sender. */
  constructor(
    private readonly proxied: ProxiedRequest,
    private readonly rpc: RpcRequest,
    unwanted: AbortSignal,
    private readonly streaming: (() => void) | undefined,
  ) {
    unwanted.addEventListener("abort", () => this.#isHandedOver || this.abort(unwanted.reason));
    proxied.session.cancellation(proxied.headers, rpc.id, this.outcome).then(() => this.#cancel());
    this.#travel().catch((error: unknown) => this.#fail(error));
  }

  /** Gives the response to the sender, whose signal rules it from now on. */
  handOver(cacheStatus: string): Answer {
    this.#isHandedOver = true;
    const { signal } = this.proxied;
    const body = signal ? this.#body?.pipeThrough(new TransformStream(), { signal }) : this.#body;
    return { response: this.#response, body, cacheStatus };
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
    [this.#response, this.#body] = [new Response(null, { status: 202 }), undefined];
  }

  async #travel(): Promise<void> {
    const { proxied, rpc } = this;
    const response = await send(proxied, this.#controller.signal);
    // The host's `fetch` may pay the signal no heed.
    if (this.#outcome.isSettled) return discard(response.body);
    this.#response = response;
    const format = response.ok && formatOf(response);
    if (!format) return this.#keep(response.ok ? "malformed-result" : "server-error");
    if (forbidsReuse(response.headers.get("vary") ?? "")) this.#keep("unshareable");
    const limit = proxied.session.replyLimit;
    let size = 0;
    this.#body = relay(response, {
      limit,
      event: (id) => proxied.session.passed(proxied.headers, id, rpc),
      admits: (bytes) => {
        size += bytes;
        const isAdmitted = this.#outcome.isSettled || (proxied.reserve?.(bytes) ?? true);
        if (!isAdmitted) this.#keep("too-large");
        return isAdmitted;
      },
      message: (text) => this.#receive(new ServerMessage(text, rpc.id), format === "json"),
      readsAhead: () => {
        if (size > limit && !this.#outcome.isSettled) this.#keep("too-large");
        return !this.#outcome.isSettled;
      },
      // A legacy server may end a stream early, for the client to resume it.
      ended: (by) =>
        this.#outcome.isSettled || (by ? this.#fail(by.error) : this.#keep("unshareable")),
    });
  }

  #receive(message: ServerMessage, isWholeBody: boolean): unknown {
    const { kind, bytes } = message;
    const { session, observer } = this.proxied;
    const applied = notify(this.proxied, message);
    if (kind === "result") {
      this.source = this.#response;
      session.cursors.note(this.rpc.method, this.rpc.subject, bytes);
      const lister = this.rpc.method === "tools/list" ? observer : undefined;
      if (lister) session.fetchedTools();
      if (this.kept && this.streaming) lister?.listed(bytes);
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
