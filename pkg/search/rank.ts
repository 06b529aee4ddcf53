import type { Matches, Reach, ToolIndex } from "./tool-index.js";

const MIN_PREFIX_LENGTH = 3;
const MIN_TYPO_LENGTH = 4;

/**
 * Scores from 0 to 1 for the tools of each index. A term counts for more the fewer tools have it,
 * over all the indexes together, so it makes no difference which catalog a tool is in.
 */
export function rank(
  indexes: readonly ToolIndex[],
  toolCount: number,
  terms: Map<string, number>,
): Matches[] {
  const scores = indexes.map((): Matches => new Map());
  let totalWorth = 0;
  for (const [term, weight] of terms) {
    // A lone term may be the first letters of something that is still being typed.
    const isPrefix = term.length >= MIN_PREFIX_LENGTH || terms.size === 1;
    const find = (reach: Reach): Matches[] => indexes.map((index) => index.find(term, reach));
    let found = find(isPrefix ? "prefix" : "exact");
    if (count(found) === 0 && term.length >= MIN_TYPO_LENGTH) found = find("typo");
    if (count(found) === 0) continue;

    const worth = weight * Math.log(1 + toolCount / count(found));
    totalWorth += worth;
    scores.forEach((sums, which) => {
      for (const [position, match] of found[which] ?? []) {
        sums.set(position, (sums.get(position) ?? 0) + worth * saturated(match));
      }
    });
  }
  for (const sums of scores) {
    for (const [position, sum] of sums) sums.set(position, sum / totalWorth);
  }
  return scores;
}

function count(found: Matches[]): number {
  return found.reduce((sum, matches) => sum + matches.size, 0);
}

/** Matching one more term is worth more than matching the same term in one more field. */
function saturated(match: number): number {
  return match / (match + 3);
}
