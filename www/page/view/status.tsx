import type { CatalogState } from "mcp-cache";
import type { ReactNode } from "react";
import type { ListenerStatus } from "../model/listener.js";
import type { Session } from "../model/session.js";
import { countdown, counted, duration } from "./format.js";
import { useObserved } from "./hooks.js";
import { Panel } from "./panel.js";
import { StateMachine } from "./state-machine.js";

const LISTENER: Record<ListenerStatus, [tone: string, meaning: string]> = {
  off: ["plain", "Not connected yet."],
  unavailable: ["plain", "The server offers no listen stream."],
  requested: ["info", "Waiting for the server to agree."],
  acknowledged: ["info", "The server has agreed."],
  healthy: ["good", "Changes are heard."],
  dropped: ["bad", "Changes go unheard."],
  retrying: ["warn", "The stream broke. Trying again."],
};

const STORE = {
  none: "memory only",
  ready: "memory + IndexedDB",
  skipped: "memory only: IndexedDB is too slow",
  fallback: "memory only: IndexedDB is unavailable",
};

export function Status({ session, state }: { session: Session; state: CatalogState }): ReactNode {
  const view = useObserved(session.view);
  const { catalog, listener, lifetime: { receivedAt = 0, expiresAt = 0 } = {} } = view;
  const left = state === "fresh" ? Math.max(0, expiresAt - Date.now()) : 0;
  const [tone, meaning] = LISTENER[listener];
  const store = <span className="muted">{STORE[session.cache.stats().store]}</span>;

  return (
    <Panel id="status" title="Catalog state" aside={store}>
      <div className="status">
        <StateMachine state={state} />
        <dl className="facts">
          <Fact id="lifetime" name="Lifetime left" value={left > 0 ? countdown(left) : "none"}>
            <progress aria-label="Lifetime left" value={left} max={expiresAt - receivedAt || 1} />
          </Fact>
          <Fact
            id="listener"
            name="Listener"
            value={<span className={`dot ${tone}`}>{listener}</span>}
          >
            {meaning}
          </Fact>
          <Fact id="saved" name="Requests saved" value={view.requestsSaved}>
            {counted(view.requestsSent, "request")} sent
          </Fact>
          <Fact
            id="time-saved"
            name="Time saved"
            value={view.msSaved ? duration(view.msSaved) : "0 ms"}
          >
            by cache hits
          </Fact>
        </dl>
      </div>
      <p className="digest">
        <span className="muted">Digest</span> <code id="digest">{catalog?.digest ?? "none"}</code>
      </p>
    </Panel>
  );
}

function Fact(props: {
  id: string;
  name: string;
  value: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div>
      <dt>{props.name}</dt>
      <dd id={props.id} className="value">
        {props.value}
      </dd>
      <dd className="muted">{props.children}</dd>
    </div>
  );
}
