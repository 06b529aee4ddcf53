/** What is wrong with a server's answers. What the cache does with them is the engine's to say. */
import { isDeepStrictEqual as equal } from "node:util";
import { explainReason } from "../reasons.js";
import type { Sample } from "./caller.js";

export type Stability = "stable" | "reordered" | "changed";

export interface Finding {
  readonly code:
    | "public-differs"
    | "invalid-hint"
    | "invalid-result"
    | "request-failed"
    | "unstable-order"
    | "unannounced-change";
  readonly message: string;
}

/** One caller's two samples of one subject. `first` is missing if the server lacks the method. */
export interface Samples {
  readonly first: Sample | undefined;
  readonly second: Sample | undefined;
}

type Page = Sample["pages"][number] | undefined;

const isPublic = (page: Page): boolean => page?.cacheScope === "public";

function contentOf(page: Page): Record<string, unknown> {
  const { ttlMs: _ttl, cacheScope: _scope, nextCursor: _cursor, ...content } = page ?? {};
  return content;
}

/** What a page says beside its items. */
function envelopeOf(page: Page): unknown {
  const fields = Object.entries(contentOf(page));
  return Object.fromEntries(fields.filter(([, value]) => !Array.isArray(value)));
}

export function stabilityOf({ first, second }: Samples): Stability | undefined {
  if (!first || !second || first.error || second.error) return undefined;
  if (!first.items)
    return equal(contentOf(first.pages[0]), contentOf(second.pages[0])) ? "stable" : "changed";
  if (first.digest !== second.digest) return "changed";
  return equal(first.items, second.items) ? "stable" : "reordered";
}

export function findingsOf(samples: Samples): Finding[] {
  const { first, second } = samples;
  if (!first) return [];
  const error = first.error ?? second?.error;
  if (error) return [{ code: "request-failed", message: error.message }];
  const findings: Finding[] = [];
  const { reason, disposition } = first.receipt;
  if (reason === "invalid-ttl" || reason === "invalid-scope") {
    findings.push({ code: "invalid-hint", message: explainReason(reason) });
  } else if (first.objection) {
    const message = `The official client refuses this result. ${first.objection}`;
    findings.push({ code: "invalid-result", message });
  }
  const stability = first.items && stabilityOf(samples);
  if (stability === "reordered") {
    const message =
      "Two walks gave the same items in a different order, which defeats prompt caches.";
    findings.push({ code: "unstable-order", message });
  }
  if (stability === "changed" && disposition === "stored" && !second?.announced) {
    const message =
      "The list changed between two walks, within its lifetime and with no notification.";
    findings.push({ code: "unannounced-change", message });
  }
  return findings;
}

/** Whether something that `sample` calls public is not what `other` got. */
function publicDiffers(sample: Sample | undefined, other: Sample | undefined): boolean {
  if (!sample?.pages.some(isPublic)) return false;
  if (sample.digest && sample.pages.every(isPublic)) {
    const [envelope, others] = [sample.pages[0], other?.pages[0]].map(envelopeOf);
    return sample.digest !== other?.digest || !equal(envelope, others);
  }
  return sample.pages.some(
    (page, index) => isPublic(page) && !equal(contentOf(page), contentOf(other?.pages[index])),
  );
}

/** Holds the first caller's samples against the second caller's. */
export function leaksOf({ first, second }: Samples, other: Sample | undefined): Finding[] {
  if (!publicDiffers(first, other) && !publicDiffers(other, first)) return [];
  const refused = [first, other].some((sample) => !sample || sample.error);
  const fact = refused
    ? "only one of the two callers may have it"
    : "differs between the two callers";
  const doubt = publicDiffers(first, second)
    ? " It also differs between two requests of one caller, so that may be the cause."
    : "";
  const remedy = 'A shared cache would give one caller\'s result to the other: mark it "private".';
  return [{ code: "public-differs", message: `It is "public", but ${fact}. ${remedy}${doubt}` }];
}
