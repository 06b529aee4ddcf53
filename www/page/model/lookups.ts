/** The lookups that the page makes, for any server. */
import type { Catalog, Frozen, Mode, Receipt, ResourceContents } from "mcp-cache";
import type { Session } from "./session.js";
import type { Notice, Outcome } from "./snapshot.js";

const MAX_PREVIEW_LENGTH = 2_000;

/** Times a lookup, finds its receipt, and credits a hit with what the original fetch cost. */
async function timed<T>(
  { view }: Session,
  method: string,
  lookup: () => Promise<T>,
): Promise<[T, Outcome]> {
  const start = performance.now();
  const value = await lookup();
  const ms = performance.now() - start;
  const { timeline, requestsSaved, msSaved } = view.get();
  const receipt = timeline.find((entry) => entry.receipt.method === method)?.receipt as Receipt;
  if (receipt.disposition === "hit") {
    const { pages = 1, startedAt = 0, finishedAt = 0 } = receipt;
    view.set({
      requestsSaved: requestsSaved + pages,
      msSaved: msSaved + Math.max(0, finishedAt - startedAt - ms),
    });
  }
  return [value, { receipt, ms }];
}

export async function listTools(session: Session, mode: Mode = "use"): Promise<Catalog> {
  const lookup = (): Promise<Catalog> => session.endpoint.catalog({ mode });
  const [catalog, toolsOutcome] = await timed(session, "tools/list", lookup);
  session.view.set({ catalog, toolsOutcome });
  await session.readLifetime();
  return catalog;
}

export async function listResources(session: Session, mode: Mode): Promise<void> {
  const [{ items }, resourcesOutcome] = await timed(session, "resources/list", () =>
    session.endpoint.list("resources/list", { mode }),
  );
  const earlier = new Map(session.view.get().resources?.map((row) => [row.resource.uri, row.read]));
  const resources = items
    .filter((resource) => typeof resource?.uri === "string")
    .map((resource) => ({ resource, read: earlier.get(resource.uri) }));
  session.view.set({ resources, resourcesOutcome });
}

export async function readResource(session: Session, uri: string, mode: Mode): Promise<undefined> {
  const [{ contents }, outcome] = await timed(session, "resources/read", () =>
    session.endpoint.request("resources/read", { uri }, { mode }),
  );
  const read = { outcome, text: preview(contents) };
  const { resources } = session.view.get();
  session.view.set({
    resources: resources?.map((row) => (row.resource.uri === uri ? { ...row, read } : row)),
  });
}

/** Sums up a round of lookups by what happened to the tool list. */
export function summary({ view, cache }: Session, mode: Mode): Notice {
  const { toolsOutcome, resourcesOutcome } = view.get();
  const { disposition, reason } = (toolsOutcome ?? resourcesOutcome)?.receipt ?? {};
  const info = (title: string, text: string): Notice => ({ tone: "info", title, text });
  if (mode === "bypass") {
    return info("Bypassed the cache", "This is the server's answer. The cache was left as it was.");
  }
  if (reason === "no-ttl-set-fallback") {
    return info(
      "This server sends no cache hints",
      "Its results have no ttlMs, so nothing is reused. Set a fallback lifetime (fallbackTtlMs) in its settings to cache them anyway.",
    );
  }
  if (disposition === "hit") {
    const source = reason === "restored" ? "IndexedDB" : "memory";
    return info(`Served from ${source}`, "The list was still fresh, so it cost no request.");
  }
  if (disposition === "stored") {
    const again = cache.stats().store === "ready" ? "Look up again or reload" : "Look up again";
    return info("Fetched and stored", `${again}, and the list will cost no request.`);
  }
  return info("Fetched, but not kept", "The receipts say why.");
}

function preview(contents: Frozen<ResourceContents[]>): string {
  const text = [contents]
    .flat()
    .map((part) => (part as { text?: unknown } | null)?.text)
    .map((text) => (typeof text === "string" ? text : "(not text)"))
    .join("\n");
  return text.length > MAX_PREVIEW_LENGTH ? `${text.slice(0, MAX_PREVIEW_LENGTH)}…` : text;
}
