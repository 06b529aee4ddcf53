import { indexedDbStore, McpCache } from "mcp-cache";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./app.js";
import { type Account, Toolbox } from "./toolbox.js";

// Your backend says who is signed in, and to which servers.
const account: Promise<Account> = fetch("/account.json").then((response) => response.json());
// IndexedDB can be slow to open on a busy device, and a store that times out is skipped.
const cache = await McpCache.open({ store: indexedDbStore(), storeTimeoutMs: 5_000 });
const toolbox = new Toolbox(cache, await account);

createRoot(document.body.appendChild(document.createElement("div"))).render(
  <StrictMode>
    <App toolbox={toolbox} />
  </StrictMode>,
);
