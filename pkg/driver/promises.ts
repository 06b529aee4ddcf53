export type Pending<T> = T | PromiseLike<T>;

export function isThenable<T>(value: Pending<T>): value is PromiseLike<T> {
  return (
    typeof value === "object" &&
    typeof (value as Partial<PromiseLike<T>> | null)?.then === "function"
  );
}

/** Goes on with a value, in the same tick if it is no promise. */
export function andThen<T, U>(value: Pending<T>, next: (value: T) => Pending<U>): Pending<U> {
  return isThenable(value) ? value.then(next) : next(value);
}

/** A promise with the means to settle it. `Promise.withResolvers` is missing in Node 20. */
export class Deferred<T = void> {
  isSettled = false;
  resolve!: (value: T) => void;
  reject!: (error: unknown) => void;
  readonly promise = new Promise<T>((resolve, reject) => {
    const noting =
      <V>(settle: (value: V) => void) =>
      (value: V) => {
        this.isSettled = true;
        settle(value);
      };
    [this.resolve, this.reject] = [noting(resolve), noting(reject)];
  });
}

/** Rejects once `signal` aborts, even if whoever made `promise` pays it no heed. */
export function abortable<T>(promise: PromiseLike<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return Promise.resolve(promise);
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    void Promise.resolve(promise)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Resolves after `delayMs`, unless `signal` aborts first. */
export function sleep(delayMs: number, signal: AbortSignal): Promise<void> {
  const { promise, resolve } = new Deferred();
  const timer = setTimeout(resolve, delayMs);
  return abortable(promise, signal).finally(() => clearTimeout(timer));
}

/** Waits for `promise`, but goes on without its value after `delayMs`. */
export function atMost<T>(promise: Promise<T>, delayMs: number): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), delayMs);
    void promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
