import type { ReactNode } from "react";
import { readResource } from "../model/lookups.js";
import type { Session } from "../model/session.js";
import { textOr } from "./format.js";
import { useObserved } from "./hooks.js";
import { OutcomeBadge } from "./outcome.js";
import { Panel } from "./panel.js";

const MAX_ROWS = 100;

export function Resources({ session }: { session: Session }): ReactNode {
  const { resources = [], resourcesOutcome } = useObserved(session.view);
  return (
    <Panel id="resources" title="Resources" aside={<OutcomeBadge outcome={resourcesOutcome} />}>
      <ul className="rows">
        {resources.slice(0, MAX_ROWS).map(({ resource: { uri, name }, read }, position) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a server may list one URI twice
          <li key={position} className="resource">
            <p>
              <code title={textOr(name, uri)}>{uri}</code>
              <OutcomeBadge outcome={read?.outcome} />
            </p>
            <button
              type="button"
              aria-label={`Read ${uri}`}
              onClick={() => session.run(() => readResource(session, uri, "use"))}
            >
              Read
            </button>
            {read && <pre>{read.text}</pre>}
          </li>
        ))}
      </ul>
      {resources.length === 0 && <p className="empty">No resources.</p>}
      {resources.length > MAX_ROWS && (
        <p className="empty">And {resources.length - MAX_ROWS} more.</p>
      )}
    </Panel>
  );
}
