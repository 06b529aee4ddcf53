/** Browsers round their clock to a tenth of a millisecond. */
export function duration(ms: number): string {
  if (ms < 0.1) return "<0.1 ms";
  if (ms < 1_000) return `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
  return `${(ms / 1_000).toFixed(1)} s`;
}

export function countdown(ms: number): string {
  const seconds = Math.ceil(ms / 1_000);
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A server may put anything in a field that should be a string. */
export function textOr(value: unknown, fallback: string): string {
  return typeof value === "string" ? value : fallback;
}
