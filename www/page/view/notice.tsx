import type { Catalog } from "mcp-cache";
import type { ReactNode } from "react";
import type { Change, Notice } from "../model/snapshot.js";

/** Always on the page, so that screen readers announce what appears in it. */
export function NoticeBar({ notice }: { notice: Notice | undefined }): ReactNode {
  return (
    <div id="notice" role="status">
      {notice && (
        <div className={`notice ${notice.tone === "error" ? "bad" : "info"}`}>
          <p>
            <strong>{notice.title}.</strong> {notice.text}
          </p>
          {notice.change && <Diff {...notice.change} />}
        </div>
      )}
    </div>
  );
}

function Diff({ diff, before, after }: Change): ReactNode {
  return (["added", "removed", "changed"] as const).flatMap((kind) =>
    diff[kind].map((name) => {
      const [old, current] = [linesOf(before, name), linesOf(after, name)];
      return (
        <div key={name} className="diff">
          <b>
            {kind}: {name}
          </b>
          <del className="bad">{onlyIn(old, current, "−")}</del>
          <ins className="good">{onlyIn(current, old, "+")}</ins>
        </div>
      );
    }),
  );
}

function linesOf({ tools }: Catalog, name: string): string[] {
  const tool = tools.find((candidate) => candidate.name === name);
  return tool ? JSON.stringify(tool, null, 1).split(/,?\n */) : [];
}

function onlyIn(lines: string[], others: string[], sign: string): string {
  return lines.flatMap((line) => (others.includes(line) ? [] : `${sign} ${line}`)).join("\n");
}
