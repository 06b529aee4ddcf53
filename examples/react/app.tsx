import type { Endpoint } from "mcp-cache";
import { useState } from "react";
import type { ModelTool, Toolbox } from "./toolbox.js";
import { useTools } from "./use-tools.js";

function Server({ name, endpoint }: { name: string; endpoint: Endpoint }) {
  const { state, tools } = useTools(endpoint);
  return (
    <section aria-label={name}>
      <h2>
        {name} <small>{state}</small>
      </h2>
      <ul>
        {tools.map((tool) => (
          <li key={tool.name}>{tool.name}</li>
        ))}
      </ul>
    </section>
  );
}

/** Stands in for a model: it is handed the merged tools, and then you pick one. */
function Turn({ toolbox }: { toolbox: Toolbox }) {
  const [tools, setTools] = useState<ModelTool[]>([]);
  const [outcome, setOutcome] = useState("");
  const call = (tool: ModelTool) =>
    tool.call({}).then(
      (result) => setOutcome(JSON.stringify(result.content)),
      (error: Error) => setOutcome(error.message),
    );
  return (
    <form>
      <button type="button" onClick={() => toolbox.toolsForModel().then(setTools)}>
        Start a turn
      </button>
      {tools.map((tool) => (
        <button type="button" key={tool.name} onClick={() => call(tool)}>
          {tool.name}
        </button>
      ))}
      <output>{outcome}</output>
    </form>
  );
}

export function App({ toolbox }: { toolbox: Toolbox }) {
  const [farewell, setFarewell] = useState<string>();
  const logOut = () =>
    toolbox.logOut().then(
      () => setFarewell("Logged out"),
      (error: Error) => setFarewell(error.message),
    );
  if (farewell) return <p>{farewell}</p>;
  return (
    <main>
      {[...toolbox.clients].map(([name, client]) => (
        <Server key={name} name={name} endpoint={client.endpoint} />
      ))}
      <Turn toolbox={toolbox} />
      <button type="button" onClick={logOut}>
        Log out
      </button>
    </main>
  );
}
