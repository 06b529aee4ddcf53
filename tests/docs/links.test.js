import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { root } from "../../scripts/lib/paths.js";
import { PAGES, tokensOf } from "./pages.js";

/** The anchors that GitHub gives to a page's headings. */
function anchorsOf(page) {
  return tokensOf(page, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function relativeLinks(page) {
  return tokensOf(page, "link", "image")
    .filter(({ href }) => !URL.canParse(href))
    .map(({ href }) => {
      const [path, anchor] = decodeURI(href).split("#");
      return { page, href, anchor, file: path ? join(dirname(page), path) : page };
    });
}

test("every relative link leads to a file, and to a heading where it names one", () => {
  const broken = PAGES.flatMap(relativeLinks).filter(({ file, anchor }) => {
    if (!existsSync(join(root, file))) return true;
    return anchor && file.endsWith(".md") && !anchorsOf(file).includes(anchor);
  });
  assert.deepEqual(
    broken.map(({ page, href }) => `${page}: ${href}`),
    [],
  );
});

test("the README links to every page of the manual", () => {
  const linked = relativeLinks("README.md").map(({ file }) => file);
  assert.deepEqual(
    PAGES.filter((page) => page.startsWith("docs/") && !linked.includes(page)),
    [],
  );
});
