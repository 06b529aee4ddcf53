import type { Catalog, CatalogState } from "mcp-cache";
import { searchTools } from "mcp-cache/search";
import { memo, type ReactNode, useDeferredValue, useMemo, useState } from "react";
import type { Outcome } from "../model/snapshot.js";
import { counted, textOr } from "./format.js";
import { JsonDetails } from "./json.js";
import { OutcomeBadge } from "./outcome.js";
import { Panel } from "./panel.js";

const MAX_ROWS = 500;

function matching(catalog: Catalog | undefined, query: string): Catalog["tools"] {
  if (!catalog || query.trim() === "") return catalog?.tools ?? [];
  return searchTools(catalog, query, { limit: Number.POSITIVE_INFINITY }).map(({ tool }) => tool);
}

interface Props {
  readonly catalog: Catalog | undefined;
  readonly outcome: Outcome | undefined;
  readonly state: CatalogState;
}

export const Tools = memo(({ catalog, outcome, state }: Props): ReactNode => {
  const [typed, setTyped] = useState("");
  const query = useDeferredValue(typed);
  const tools = useMemo(() => matching(catalog, query), [catalog, query]);
  const total = counted(catalog?.tools.length ?? 0, "tool");
  const isOver = catalog !== undefined && (state === "stale" || state === "invalidated");

  return (
    <Panel id="tools" title="Tools" aside={<OutcomeBadge outcome={outcome} />}>
      <search>
        <input
          type="search"
          aria-label="Search tools"
          placeholder="Search tools"
          maxLength={200}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <output className="muted">
          {catalog &&
            (query.trim()
              ? `${tools.length} of ${total}`
              : `${total}, ${counted(catalog.pages, "page")}`)}
        </output>
        {isOver && <span className="badge warn">not reusable</span>}
      </search>
      <ul className="rows">
        {tools.slice(0, MAX_ROWS).map((tool, position) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a server may list one name twice
          <li key={`${position} ${textOr(tool?.name, "")}`}>
            <JsonDetails value={tool}>
              <code>{textOr(tool?.name, "(no name)")}</code>
              <span className="muted clamped">{textOr(tool?.description, "")}</span>
            </JsonDetails>
          </li>
        ))}
      </ul>
      {tools.length === 0 && <p className="empty">{query ? "No tool matches." : "No tools."}</p>}
      {tools.length > MAX_ROWS && <p className="empty">Search to see past the first {MAX_ROWS}.</p>}
    </Panel>
  );
});
