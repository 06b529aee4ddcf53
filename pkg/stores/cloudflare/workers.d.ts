// Only what the object uses. The full Workers types cannot share a program with the DOM's.
declare module "cloudflare:workers" {
  type SqlValue = ArrayBuffer | Uint8Array | string | number | null;

  interface ObjectState {
    readonly storage: {
      readonly sql: { exec<T>(query: string, ...values: SqlValue[]): { toArray(): T[] } };
      transactionSync<T>(work: () => T): T;
      getAlarm(): Promise<number | null>;
      setAlarm(time: number): Promise<void>;
    };
  }

  export abstract class DurableObject {
    protected readonly ctx: ObjectState;
    constructor(ctx: ObjectState, env: unknown);
  }
}
