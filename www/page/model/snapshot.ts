/** What the page shows of one server. */
import type { Catalog, CatalogDiff, Frozen, Receipt, Resource } from "mcp-cache";
import type { ListenerStatus } from "./listener.js";

/** How one lookup went. */
export interface Outcome {
  readonly receipt: Receipt;
  readonly ms: number;
}

export interface ResourceRow {
  readonly resource: Frozen<Resource>;
  readonly read?: { readonly outcome: Outcome; readonly text: string };
}

export interface TimelineEntry {
  readonly id: number;
  readonly at: number;
  readonly receipt: Receipt;
}

/** What came of the user's last action. */
export interface Notice {
  readonly tone: "info" | "error";
  readonly title: string;
  readonly text: string;
  readonly change?: Change | undefined;
}

export interface Change {
  readonly diff: CatalogDiff;
  readonly before: Catalog;
  readonly after: Catalog;
}

/** All that belongs to the current user, and goes when they do. */
export interface Content {
  readonly catalog: Catalog | undefined;
  readonly toolsOutcome: Outcome | undefined;
  readonly lifetime: { readonly receivedAt: number; readonly expiresAt: number } | undefined;
  readonly resources: readonly ResourceRow[] | undefined;
  readonly resourcesOutcome: Outcome | undefined;
  readonly notice: Notice | undefined;
}

export interface Snapshot extends Content {
  readonly busy: boolean;
  readonly listener: ListenerStatus;
  /** Newest first. */
  readonly timeline: readonly TimelineEntry[];
  readonly requestsSent: number;
  readonly requestsSaved: number;
  readonly msSaved: number;
}

export const NO_CONTENT: Content = {
  catalog: undefined,
  toolsOutcome: undefined,
  lifetime: undefined,
  resources: undefined,
  resourcesOutcome: undefined,
  notice: undefined,
};

export const FIRST_SNAPSHOT: Snapshot = {
  ...NO_CONTENT,
  busy: true,
  listener: "off",
  timeline: [],
  requestsSent: 0,
  requestsSaved: 0,
  msSaved: 0,
};
