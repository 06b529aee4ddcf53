import { type ReactNode, useState } from "react";
import type { Demo } from "../model/demo.js";
import { OwnServer } from "../model/own-server.js";
import type { ServerSettings } from "../model/settings.js";
import { Dashboard } from "./dashboard.js";
import { DemoControls } from "./demo-controls.js";
import { OwnControls } from "./own-controls.js";
import { ServerForm } from "./server-form.js";

export function App({ demo }: { demo: Demo }): ReactNode {
  const [servers, setServers] = useState<readonly OwnServer[]>([]);
  /** The demo is shown when no server of the user's is. */
  const [shown, show] = useState<OwnServer>();
  const [form, setForm] = useState<{ replaces?: OwnServer }>();

  function remove(server: OwnServer): void {
    setServers((all) => all.filter((other) => other !== server));
    show(undefined);
    server.session.close();
  }

  async function save(settings: ServerSettings): Promise<void> {
    const server = await OwnServer.open(settings);
    if (form?.replaces) remove(form.replaces);
    setServers((all) => [...all, server]);
    show(server);
  }

  const controls = shown ? (
    <OwnControls
      server={shown}
      edit={() => setForm({ replaces: shown })}
      remove={() => remove(shown)}
    />
  ) : (
    <DemoControls demo={demo} />
  );

  return (
    <>
      <header className="masthead">
        <h1>
          <img src="/icon.svg" alt="" width="24" height="24" />
          mcp-cache <span className="muted">inspector</span>
        </h1>
        <nav aria-label="Servers">
          {[undefined, ...servers].map((server) => (
            <button
              key={server?.id ?? "demo"}
              type="button"
              aria-current={server === shown}
              onClick={() => show(server)}
            >
              {server ? new URL(server.settings.url).host : "Demo server"}
            </button>
          ))}
          <button type="button" className="add" onClick={() => setForm({})}>
            Add your server
          </button>
        </nav>
      </header>
      <Dashboard key={shown?.id} session={(shown ?? demo).session} controls={controls} />
      {form && (
        <ServerForm
          settings={form.replaces?.settings}
          save={save}
          close={() => setForm(undefined)}
        />
      )}
    </>
  );
}
