import type { Mode } from "mcp-cache";
import { listResources, listTools, summary } from "./lookups.js";
import { Session } from "./session.js";
import type { Notice } from "./snapshot.js";

export interface ServerSettings {
  readonly url: string;
  readonly token: string;
  readonly fallbackTtlMs: number;
}

/** What is wrong with the settings, if anything. */
export function problemWith({ url, token }: ServerSettings): string | undefined {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    return "Enter a URL that starts with http:// or https://.";
  }
  const { protocol, hostname, username, password } = new URL(url);
  if (username || password) return "Take the user name and password out of the URL.";
  if (/[^ -~]/.test(token)) return "The token has a character that no HTTP header can carry.";
  const isLoopback = /^(?:(?:.+\.)?localhost|127\.[\d.]+|\[::1\])$/.test(hostname);
  if (token && protocol === "http:" && !isLoopback) {
    return "Use https://, or the token would cross the network unencrypted.";
  }
  return undefined;
}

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
