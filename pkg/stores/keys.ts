import type { KeyPattern } from "./store.js";

/** What every key that fits the pattern starts with: the range that an ordered store must search. */
export function commonStart({ space, owner, prefix }: KeyPattern): string {
  if (space === undefined) return "";
  return owner === undefined ? `${space}/` : `${space}/${owner}/${prefix}`;
}

/** The pattern as a glob. Keys have exactly two slashes, so a `*` cannot span segments. */
export function toGlob({ space = "*", owner = "*", prefix }: KeyPattern): string {
  return `${space}/${owner}/${prefix}*`;
}

export function toRegExp(pattern: KeyPattern): RegExp {
  return new RegExp(`^${toGlob(pattern).replaceAll("*", "[^/]*")}$`);
}
