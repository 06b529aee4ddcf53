import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked } from "marked";
import { filesIn, root } from "../../scripts/lib/paths.js";

/** The Markdown files that users read, as paths from the root. */
export const PAGES = [...readdirSync(root), ...filesIn("docs")].filter((file) =>
  file.endsWith(".md"),
);

/** A page's tokens of the given types, at any depth. */
export function tokensOf(page, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(readFileSync(join(root, page), "utf8")), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}
