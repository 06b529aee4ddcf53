/** An immutable value that is replaced in parts, in the shape that `useSyncExternalStore` takes. */
export class Observable<T extends object> {
  readonly #subscribers = new Set<() => void>();
  #value: T;

  constructor(value: T) {
    this.#value = value;
  }

  readonly get = (): T => this.#value;

  readonly subscribe = (subscriber: () => void): (() => void) => {
    this.#subscribers.add(subscriber);
    return () => this.#subscribers.delete(subscriber);
  };

  set(changes: Partial<T>): void {
    this.#value = { ...this.#value, ...changes };
    for (const subscriber of this.#subscribers) subscriber();
  }
}
