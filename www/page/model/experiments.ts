/** What the demo's controls do to the real server, and what came of it. */
import { McpCacheError } from "mcp-cache";
import { CHANGING_TOOL, CONTROL_PATH, type Control } from "../../demo.js";
import { DROPPED_TTL_MS } from "./demo.js";
import { listTools } from "./lookups.js";
import type { Session } from "./session.js";
import type { Notice, Snapshot } from "./snapshot.js";

const PATIENCE_MS = 3_000;

async function pull(control: Control): Promise<void> {
  const response = await fetch(CONTROL_PATH + control, { method: "POST" });
  if (!response.ok) throw new Error(await response.text());
}

/** Tells whether the view came to meet `condition` in time. */
function reaches({ view }: Session, condition: (view: Snapshot) => boolean): Promise<boolean> {
  return new Promise((resolve) => {
    const finish = (met: boolean): void => {
      unsubscribe();
      resolve(met);
    };
    const check = (): unknown => condition(view.get()) && finish(true);
    const unsubscribe = view.subscribe(check);
    setTimeout(finish, PATIENCE_MS, false);
    check();
  });
}

/** Changes the tool, and tells whether the cache heard of it. */
async function change(session: Session): Promise<boolean> {
  await session.connection.open();
  const { timeline, listener } = session.view.get();
  const last = timeline[0]?.id ?? 0;
  await pull("change-tool");
  const heard = (view: Snapshot): boolean =>
    view.timeline.some(({ id, receipt }) => id > last && receipt.reason === "notification");
  return listener === "healthy" && reaches(session, heard);
}

export async function changeTool(session: Session): Promise<Notice> {
  return (await change(session))
    ? {
        tone: "info",
        title: `The server changed ${CHANGING_TOOL} and said so`,
        text: "The cached list will never be served again. The next lookup fetches the new one.",
      }
    : {
        tone: "info",
        title: `The server changed ${CHANGING_TOOL} unheard`,
        text: "With this tab's listener down, the old list may be served until its lifetime ends.",
      };
}

export async function changeBetweenPages(session: Session): Promise<Notice> {
  await pull("change-between-pages");
  await listTools(session, "refresh");
  return {
    tone: "info",
    title: "The list changed after its first page",
    text: "The cache threw that page away and started again, so no list mixes two versions.",
  };
}

export async function planAndCall(session: Session, acrossChange: boolean): Promise<Notice> {
  const before = await listTools(session);
  if (acrossChange) await change(session);
  try {
    const call = { name: CHANGING_TOOL, arguments: { query: "crash", limit: 5 } };
    const { content } = await session.endpoint.callTool(call, { digest: before.digest });
    const [answer] = content as { text: string }[];
    const why = acrossChange ? "The cache never heard of the change." : "The digest still matched.";
    return { tone: "info", title: "The call went through", text: `${why} ${answer?.text}` };
  } catch (error) {
    if (!(error instanceof McpCacheError && error.catalog)) throw error;
    const { diff, catalog: after } = error;
    session.view.set({ catalog: after, toolsOutcome: undefined });
    await session.readLifetime();
    return {
      tone: "info",
      title: "The call was refused: catalog-changed",
      text: "The tools are no longer those of the plan, so the call never reached the server.",
      change: diff && { diff, before, after },
    };
  }
}

export async function dropListener(session: Session): Promise<Notice> {
  session.listener.paused = true;
  await pull("cut-listeners");
  await reaches(session, ({ listener }) => listener === "dropped");
  return {
    tone: "info",
    title: "The server cut the listener",
    text: `Changes now go unheard, so droppedTtlMs ends each entry ${DROPPED_TTL_MS / 1000} s after it was fetched.`,
  };
}

export async function startListener(session: Session): Promise<Notice | undefined> {
  session.listener.paused = false;
  await session.connection.listen();
  if (session.view.get().listener !== "healthy") return undefined;
  return {
    tone: "info",
    title: "Listening for changes",
    text: "Entries from before now keep the shorter lifetime, as a change may have been missed.",
  };
}
