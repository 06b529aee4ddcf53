/** What `servers()` gives, and telling subscribers when that changes. */
import { guarded } from "../driver/observers.js";
import { requireOption } from "../errors.js";
import type { CatalogState } from "../types.js";
import { sameItems } from "./diff.js";
import { ServerError } from "./errors.js";
import type { Server } from "./server.js";
import type { ServerDetails, ServerReport, ServerStatus } from "./types.js";

/** A server, or why its entry is wrong. */
export type Member = Server | ServerError;

interface Seen {
  readonly report: ServerReport;
  /** The report is a new object when any of these is, so that a view of the tools is redrawn. */
  readonly facts: readonly unknown[];
}

export class Reports {
  readonly #subscribers = new Set<{ readonly subscriber: () => void }>();
  readonly #seen = new WeakMap<Member, Seen>();
  #snapshot: readonly ServerReport[] = [];
  #told: readonly ServerReport[] | undefined;
  #isDue = false;

  constructor(private readonly members: () => readonly Member[]) {}

  /** The same array while nothing has changed. */
  snapshot(): readonly ServerReport[] {
    const reports = this.members().map((member) => this.#report(member));
    if (!sameItems(reports, this.#snapshot)) this.#snapshot = Object.freeze(reports);
    return this.#snapshot;
  }

  subscribe(subscriber: () => void): () => void {
    requireOption(typeof subscriber === "function", "subscriber must be a function.");
    const subscription = { subscriber };
    if (this.#subscribers.size === 0) this.#told = this.snapshot();
    this.#subscribers.add(subscription);
    this.#watch();
    return () => void this.#subscribers.delete(subscription);
  }

  close(): void {
    this.#subscribers.clear();
  }

  /** Tells the subscribers, once for all the changes of one tick, if there is anything to tell. */
  readonly changed = (): void => {
    if (this.#isDue || this.#subscribers.size === 0) return;
    this.#isDue = true;
    queueMicrotask(() => {
      this.#isDue = false;
      this.#watch();
      const snapshot = this.snapshot();
      if (snapshot === this.#told) return;
      this.#told = snapshot;
      for (const { subscriber } of [...this.#subscribers]) guarded(subscriber);
    });
  };

  #watch(): void {
    for (const member of this.members()) if (!(member instanceof ServerError)) member.watch();
  }

  #report(member: Member): ServerReport {
    const last = this.#seen.get(member);
    const report =
      member instanceof ServerError ? wrongEntry(member) : reportOf(member, last?.report);
    const details = detailsOf(member);
    const facts = [report.status, report.state, report.error, ...Object.values(details)];
    if (last && sameItems(last.facts, facts)) return last.report;
    const isPaused = !(member instanceof ServerError) && member.churn.isPaused;
    if (isPaused && last?.report.status === report.status) return last.report;
    this.#seen.set(member, { report: Object.freeze(report), facts });
    return report;
  }
}

export function detailsOf(member: Member | undefined): ServerDetails {
  const server = member instanceof ServerError ? undefined : member;
  const listing = server?.listing;
  const connection = server?.upstream.connector.open;
  return {
    tools: listing?.tools,
    changes: listing?.changes,
    digest: listing?.catalog.digest,
    capabilities: connection?.client.getServerCapabilities(),
    listener: connection && server.session.reader.listener,
  };
}

function wrongEntry(error: ServerError): ServerReport {
  return { name: error.server, status: "failed", state: "empty", error };
}

function reportOf(server: Server, last: ServerReport | undefined): ServerReport {
  const { connector, error } = server.upstream;
  const working = connector.open ? "connected" : "idle";
  const status: ServerStatus = connector.isConnecting ? "connecting" : (error?.code ?? working);
  const report = { name: server.entry.name, status, state: stateOf(server, last?.state) };
  return error && status !== "connecting" ? { ...report, error } : report;
}

/**
 * Only a first load shows as `"fetching"`. A subscriber may well call `tools()`, and would never
 * come to rest if each list of a server with no lifetime were a change.
 */
function stateOf(server: Server, last: CatalogState | undefined): CatalogState {
  const state = server.endpoint.state();
  if (state !== "fetching" || !(server.listing || server.upstream.error)) return state;
  if (last && last !== "fresh" && last !== "fetching") return last;
  return server.listing ? "stale" : "empty";
}
