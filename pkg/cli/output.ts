/** All that the command prints goes through here. */

/** Ends the command with status 2 and this message. */
export class CommandError extends Error {}

/** What a subcommand has to say, in both forms. */
export interface Outcome {
  readonly fine: boolean;
  readonly json: unknown;
  readonly lines: readonly string[];
}

/** Controls, bidirectional and other invisible marks, line separators and lone surrogates. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}]/gu;
const LONGEST_QUOTE = 300;
/** A secret shorter than this is hidden only where it stands as a word. */
const SHORT_SECRET = 4;

/** The escapes are JSON's, so a line of JSON stays valid. */
function printable(text: string): string {
  const escapeUnit = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(UNPRINTABLE, (found) => found.split("").map(escapeUnit).join(""));
}

export function print(stream: NodeJS.WriteStream, lines: readonly string[]): Promise<void> {
  const text = lines.map((line) => `${printable(line)}\n`).join("");
  return new Promise((resolve) => stream.write(text, () => resolve()));
}

export function jsonLines(value: unknown): string[] {
  return JSON.stringify(value, null, 2).split("\n");
}

/** Makes a server's text fit to show. */
export type Quote = (text: string) => string;

/** A server may echo a header whole, or only its token or one cookie, and may encode it. */
export function quoteHiding(secrets: readonly string[]): Quote {
  const parts = (secret: string) =>
    secret.split(/[\s;,="]+/).filter((part, index, all) => {
      return part.length >= SHORT_SECRET || index === all.length - 1;
    });
  const patterns = secrets
    .flatMap((secret) => [secret, ...parts(secret)])
    .flatMap((part) => [part, encodeURIComponent(part), JSON.stringify(part).slice(1, -1)])
    .filter((part) => part !== "")
    .sort((a, b) => b.length - a.length)
    .map((part) => {
      const literal = part.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
      return part.length < SHORT_SECRET ? `(?<![a-z0-9])${literal}(?![a-z0-9])` : literal;
    });
  const secret = new RegExp(patterns.join("|") || "(?!)", "gi");
  return (text) => {
    const shown = text.replace(secret, "[hidden]");
    return printable(shown.length > LONGEST_QUOTE ? `${shown.slice(0, LONGEST_QUOTE)}…` : shown);
  };
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en-US")} ${noun}${number === 1 ? "" : "s"}`;
}
