/** Holds a transition against a step's `expect`. */
import { isObject } from "../options.js";
import type { Failure, Path, Step, Transition } from "./types.js";

/** An object needs only the pattern's fields, a number gives an array's length, `null` is absence. */
function mismatches(pattern: unknown, actual: unknown, path: Path): Failure[] {
  if (Array.isArray(actual) && pattern === actual.length) return [];
  const alike = Array.isArray(pattern)
    ? Array.isArray(actual) && actual.length === pattern.length
    : isObject(pattern) && isObject(actual);
  if (alike) {
    const members = new Map(Object.entries(actual as object));
    return Object.entries(pattern as object).flatMap(([key, member]) =>
      mismatches(member, members.get(key), [...path, Array.isArray(pattern) ? Number(key) : key]),
    );
  }
  if (pattern === (actual ?? null)) return [];
  const [wanted, got] = [pattern, actual].map((value) => JSON.stringify(value) ?? "nothing");
  return [{ path, message: `Expected ${wanted}, got ${got}.` }];
}

export function unmet(expect: Step["expect"], transition: Transition, path: Path): Failure[] {
  if (typeof expect === "string") return mismatches(expect, transition.decisions.join(", "), path);
  return Object.entries(expect ?? {}).flatMap(([field, pattern]) => {
    const at = [...path, field];
    if (field !== "result" && field !== "error")
      return mismatches(pattern, transition[field as keyof Transition], at);
    const [only, another] = transition.ended;
    if (only && !another && field in only) return mismatches(pattern, only[field], at);
    const got = JSON.stringify(transition.ended);
    return [
      { path: at, message: `Expected exactly one call to end, with its ${field}, got ${got}.` },
    ];
  });
}
