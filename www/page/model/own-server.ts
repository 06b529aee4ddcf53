import type { Mode } from "mcp-cache";
import { listResources, listTools, summary } from "./lookups.js";
import { Session } from "./session.js";
import type { ServerSettings } from "./settings.js";
import type { Notice } from "./snapshot.js";

/** A server that the user entered. It has no store, so nothing about it outlives the page. */
export class OwnServer {
  readonly id = crypto.randomUUID();

  private constructor(
    readonly settings: ServerSettings,
    readonly session: Session,
  ) {
    session.run(() => this.load("use"));
  }

  static async open(settings: ServerSettings): Promise<OwnServer> {
    const { url, token, fallbackTtlMs } = settings;
    const authority = { principal: { subject: "inspector" }, token: token || undefined };
    return new OwnServer(settings, await Session.open({ url, authority, fallbackTtlMs }));
  }

  /** Lists only. A read may be large or costly, so each waits for the user to ask. */
  async load(mode: Mode): Promise<Notice> {
    const { session } = this;
    const { tools, resources } = (await session.connection.open()).getServerCapabilities() ?? {};
    if (!tools && !resources) {
      return { tone: "info", title: "Connected", text: "The server has no tools or resources." };
    }
    try {
      if (tools) await listTools(session, mode);
      if (resources) await listResources(session, mode);
    } catch (error) {
      // The server may have restarted and forgotten its session, so the next try connects afresh.
      session.disconnect();
      throw error;
    }
    return summary(session, mode);
  }
}
