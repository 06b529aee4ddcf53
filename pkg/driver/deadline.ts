/** A signal that aborts when `parent` does, or with `reason` after `delayMs`. */
export class Deadline {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  readonly #timer: ReturnType<typeof setTimeout>;
  readonly #follow = (): void => this.#controller.abort(this.parent?.reason);

  constructor(
    private readonly parent: AbortSignal | undefined,
    delayMs: number,
    reason: () => Error,
  ) {
    parent?.throwIfAborted();
    parent?.addEventListener("abort", this.#follow);
    this.#timer = setTimeout(() => this.#controller.abort(reason()), delayMs);
  }

  /** From now on, only `parent` aborts it. */
  lift(): void {
    clearTimeout(this.#timer);
  }

  release(): void {
    this.lift();
    this.parent?.removeEventListener("abort", this.#follow);
  }
}
