import type { Core } from "../wasm/generated/core.js";
import type { Body } from "./body.js";
import type { Call, Identified, Job } from "./call.js";
import type { EffectContext } from "./context.js";
import { type Intake, takeIn } from "./intake.js";
import { Resent } from "./lookup.js";

/** The `code` of a JSON-RPC error. A `DOMException` has a numeric one too, but is no such error. */
export function errorCode(error: unknown): number | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "number" && code === (code | 0) && !(error instanceof DOMException)
    ? code
    : undefined;
}

/** One request that the engine has asked for, with the sender's identity read before and after. */
export class Fetch {
  #controller: AbortController | undefined;
  #cancelled = false;

  constructor(
    private readonly driver: EffectContext,
    private readonly task: number,
    private readonly call: Call,
  ) {}

  cancel(): void {
    this.#cancelled = true;
    this.call.post(() => this.#controller?.abort());
  }

  async perform(cursor: string | undefined, baseline: Body | undefined): Promise<void> {
    const { driver, task, call } = this;
    const job = call.job as Job;
    let identified: Identified = call.identified ?? job.identified;
    let outcome: Intake | { error: unknown };
    let isResent = false;
    try {
      if (this.#cancelled) return;
      this.#controller = new AbortController();
      const connecting = job.connect(this.#controller.signal);
      const isLate = connecting || !call.identified;
      if (connecting) await connecting;
      if (isLate) {
        const read = job.reread();
        identified = read instanceof Promise ? await read : read;
        driver.stepAs(call, identified, (core) => core.sending(task));
      }
      if (this.#cancelled) return;
      const sent = await job.fetch(cursor, this.#controller.signal);
      if (this.#cancelled) return;
      isResent = sent instanceof Resent;
      const value = sent instanceof Resent ? sent.value : sent;
      outcome = takeIn(value, job.shape, driver.core.maxResultBytes, baseline);
    } catch (error) {
      outcome = { error };
      identified();
      job.failed(error);
    }
    try {
      const read = job.reread();
      identified = read instanceof Promise ? await read : read;
    } catch (error) {
      if (!("error" in outcome)) outcome = { error };
    }
    if (isResent) driver.stepAs(call, identified, (core) => core.resent(task));
    if (!this.#cancelled) this.#report(identified, outcome);
  }

  #report(identified: Identified, outcome: Intake | { error: unknown }): void {
    const { driver, task, call } = this;
    driver.fetches.delete(task);
    if ("error" in outcome) {
      const { error } = outcome;
      const isShareable = (call.job as Job).isShareable(error);
      const event = (core: Core) => core.sendFailed(task, errorCode(error), isShareable);
      driver.stepAs(call, identified, event, error);
      return;
    }
    const body = driver.bodies.add(outcome.body);
    driver.stepAs(call, identified, (core) => outcome.event(core, task, body));
  }
}
