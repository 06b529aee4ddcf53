import { type ReactNode, useSyncExternalStore } from "react";
import type { Session } from "../model/session.js";
import { useObserved, useTick } from "./hooks.js";
import { NoticeBar } from "./notice.js";
import { Resources } from "./resources.js";
import { Status } from "./status.js";
import { Timeline } from "./timeline.js";
import { Tools } from "./tools.js";

const WORKING = { tone: "info", title: "Working", text: "" } as const;

export function Dashboard(props: { session: Session; controls: ReactNode }): ReactNode {
  const { session, controls } = props;
  useTick();
  const state = useSyncExternalStore(session.endpoint.subscribe, session.endpoint.state);
  const { busy, notice, catalog, toolsOutcome, timeline } = useObserved(session.view);
  return (
    <main data-busy={busy}>
      {controls}
      <div className="centre">
        <Status session={session} state={state} />
        <NoticeBar notice={notice ?? (busy ? WORKING : undefined)} />
        <Tools catalog={catalog} outcome={toolsOutcome} state={state} />
        <Resources session={session} />
      </div>
      <Timeline entries={timeline} />
    </main>
  );
}
