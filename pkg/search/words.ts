/** Turns names, descriptions and queries into the same terms. */

const RUN = /[\p{L}\p{M}\p{N}]+/gu;

/**
 * One part of a run, tried in this order: a character of a script that has no spaces, a plural
 * acronym (`URLs`), an acronym (the `HTTP` of `HTTPServer`), a word, a number, a caseless word.
 */
const PART =
  /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}]|\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{N}+|[^\p{Lu}\p{Ll}\p{N}\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]+/gu;

const ACCENT = /[\u0300-\u036f]/g;

/** Typo matching costs the square of a term's length. */
const MAX_TERM_LENGTH = 40;

const FILLER = /^(?:a|an|and|for|from|i|in|is|it|me|my|of|on|or|that|the|to|with)$/i;

/** The distinct terms of a tool's text. */
export function termsOf(text: string): string[] {
  return [...new Set(runsOf(text).flatMap(termsOfRun))];
}

/**
 * A query's terms and their weights, without filler words unless it has no others. The terms of
 * one run share its weight, so that `OneDrive` counts as one word and not as three.
 */
export function queryTerms(query: string): Map<string, number> {
  const runs = runsOf(query);
  const telling = runs.filter((run) => !FILLER.test(run));
  const weights = new Map<string, number>();
  for (const terms of (telling.length > 0 ? telling : runs).map(termsOfRun)) {
    for (const term of terms) weights.set(term, Math.max(weights.get(term) ?? 0, 1 / terms.length));
  }
  return weights;
}

function runsOf(text: string): string[] {
  return [...new Set(text.normalize("NFKD").replace(ACCENT, "").normalize("NFC").match(RUN))];
}

/**
 * Neighbouring parts also count joined, so that `github` finds `listGitHubRepos`, and Chinese or
 * Japanese is matched by pairs of characters.
 */
function termsOfRun(run: string): string[] {
  const parts = run.match(PART) ?? [];
  const pairs = parts.slice(1).map((part, before) => parts[before] + part);
  return [...parts, ...pairs].map(termOf);
}

function termOf(word: string): string {
  return singular(word.slice(0, MAX_TERM_LENGTH).toLowerCase());
}

/** Rough English, which is enough: both sides of a comparison go through it. */
function singular(word: string): string {
  if (word.length < 3 || !word.endsWith("s") || /(?:ss|us)$/.test(word)) return word;
  if (/..ies$/.test(word)) return `${word.slice(0, -3)}y`;
  return word.slice(0, /(?:ss|sh|x|[^a]ch|tus)es$/.test(word) ? -2 : -1);
}
