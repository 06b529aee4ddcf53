import type { ReactNode } from "react";
import { ALL_GRANTS, LATENCY_MS } from "../../demo.js";
import type { Demo } from "../model/demo.js";
import { FIRST_USER } from "../model/demo-user.js";
import {
  changeBetweenPages,
  changeTool,
  dropListener,
  planAndCall,
  startListener,
} from "../model/experiments.js";
import type { Session } from "../model/session.js";
import type { Notice } from "../model/snapshot.js";
import { Action, Group, Lookups } from "./controls.js";
import { useObserved } from "./hooks.js";
import { Panel } from "./panel.js";

export function DemoControls({ demo }: { demo: Demo }): ReactNode {
  const { session } = demo;
  const { user } = useObserved(demo.account);
  const listens = useObserved(session.view).listener === "healthy";
  const canWrite = user?.grants.includes("issues:write") ?? true;
  const other = user?.subject === "bob" ? "alice" : "bob";
  const experiment = (label: string, run: (session: Session) => Promise<Notice | undefined>) => (
    <Action disabled={!user} run={() => session.run(() => run(session))}>
      {label}
    </Action>
  );

  return (
    <Panel id="controls" title="Controls">
      <Lookups disabled={!user} load={(mode) => session.run(() => demo.load(mode))} />
      <Group name="Server">
        {experiment("Change a tool", changeTool)}
        {experiment("Change it between pages", changeBetweenPages)}
        {listens
          ? experiment("Drop the listener", dropListener)
          : experiment("Start the listener", startListener)}
      </Group>
      <Group name="Tool call">
        {experiment("Plan and call", () => planAndCall(session, false))}
        {experiment("Plan, change, then call", () => planAndCall(session, true))}
      </Group>
      <Group name="User">
        <p id="user">
          <b>{user?.subject ?? "nobody"}</b> <code className="muted">{user?.grants.join(" ")}</code>
        </p>
        <Action disabled={!user} run={() => demo.signIn({ subject: other, grants: ALL_GRANTS })}>
          Switch user
        </Action>
        <Action
          disabled={!user}
          run={() =>
            user && demo.signIn({ ...user, grants: canWrite ? ["issues:read"] : ALL_GRANTS })
          }
        >
          {canWrite ? "Drop a grant" : "Restore the grant"}
        </Action>
        <Action run={() => demo.signIn(user ? undefined : FIRST_USER)}>
          {user ? "Log out" : "Log in"}
        </Action>
      </Group>
      <Group name="Browser">
        <Action run={() => location.reload()}>Reload the page</Action>
        <Action run={() => open(location.href, "_blank", "noopener")}>Open a second tab</Action>
      </Group>
      <p className="muted footnote">
        The demo is a real MCP server on this machine. It waits {LATENCY_MS} ms before each result,
        as a distant one would.
      </p>
    </Panel>
  );
}
