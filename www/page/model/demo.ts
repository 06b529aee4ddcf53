import { indexedDbStore, type Mode } from "mcp-cache";
import { type DemoUser, MCP_PATH, tokenOf } from "../../demo.js";
import { FIRST_USER, onUserChangedElsewhere, savedUser, saveUser } from "./demo-user.js";
import { listResources, listTools, readResource, summary } from "./lookups.js";
import { Observable } from "./observable.js";
import { type Authority, Session } from "./session.js";
import type { Notice } from "./snapshot.js";

export const DROPPED_TTL_MS = 60_000;

const authorityOf = (user: DemoUser): Authority => ({ principal: user, token: tokenOf(user) });

/** The demo server, as its signed-in user sees it. */
export class Demo {
  readonly account = new Observable<{ user: DemoUser | undefined }>({ user: savedUser() });

  private constructor(readonly session: Session) {
    // The cache erases the old partition for every tab, but each must rotate for itself.
    onUserChangedElsewhere((user) => this.#become(user));
    if (this.account.get().user) session.run(() => this.load("use"));
    else this.#become(undefined);
  }

  static async open(): Promise<Demo> {
    const session = await Session.open({
      url: new URL(MCP_PATH, location.href).href,
      authority: authorityOf(savedUser() ?? FIRST_USER),
      store: indexedDbStore("mcp-cache-inspector"),
      droppedTtlMs: DROPPED_TTL_MS,
    });
    return new Demo(session);
  }

  async load(mode: Mode): Promise<Notice> {
    const { session } = this;
    await listTools(session, mode);
    await listResources(session, mode);
    for (const { resource } of session.view.get().resources ?? []) {
      await readResource(session, resource.uri, mode);
    }
    return summary(session, mode);
  }

  /** `undefined` logs out. */
  signIn(user: DemoUser | undefined): void {
    saveUser(user);
    this.#become(user);
  }

  #become(user: DemoUser | undefined): void {
    const { session } = this;
    const erased = session.rotate(user && authorityOf(user));
    this.account.set({ user });
    session.run(async () => {
      await erased;
      if (user !== this.account.get().user) return undefined;
      if (!user) {
        const text = "The user's entries are gone from memory and from IndexedDB.";
        return { tone: "info", title: "Logged out", text };
      }
      if (session.view.get().listener !== "off") await session.connection.open();
      await this.load("use");
      return {
        tone: "info",
        title: `Now ${user.subject}, with ${user.grants.join(" and ")}`,
        text: "Each user and set of grants has a partition of its own, and the last one was erased.",
      };
    });
  }
}
