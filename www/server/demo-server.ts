import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { toNodeHandler } from "@modelcontextprotocol/node";
import {
  createMcpHandler,
  type ListToolsResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
} from "@modelcontextprotocol/server";
import { type Control, type DemoUser, LATENCY_MS, userOf } from "../demo.js";
import { resourcesOf, toolsOf } from "./tracker.js";

const HINTS = { ttlMs: 600_000, cacheScope: "private" } as const;
const PAGE_SIZE = 3;

/** A real MCP server, with levers that make it change and misbehave. */
export class DemoServer {
  #revision = 0;
  #changesBetweenPages = false;
  readonly #listeners = new Set<ServerResponse>();
  readonly #handler = createMcpHandler(({ authInfo }) =>
    this.#serverFor(userOf(authInfo?.token ?? "") as DemoUser),
  );
  readonly #serve = toNodeHandler(this.#handler);

  readonly #controls: Record<Control, () => void> = {
    "change-tool": () => this.#changeTool(),
    "change-between-pages": () => {
      this.#changesBetweenPages = true;
    },
    "cut-listeners": () => {
      for (const stream of this.#listeners) stream.destroy();
    },
  };

  /** Tells whether there is such a control. */
  control(name: string): boolean {
    if (!Object.hasOwn(this.#controls, name)) return false;
    this.#controls[name as Control]();
    return true;
  }

  async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const token = request.headers.authorization?.replace(/^Bearer /i, "") ?? "";
    if (!userOf(token)) {
      response.writeHead(401, { "www-authenticate": "Bearer" });
      response.end("Send a demo token, such as alice+issues:read.");
      return;
    }
    if (request.headers["mcp-method"] === "subscriptions/listen") {
      this.#listeners.add(response);
      response.on("close", () => this.#listeners.delete(response));
    }
    const auth = { token, clientId: "demo", scopes: [] };
    await this.#serve(Object.assign(request, { auth }), response);
  }

  #changeTool(): void {
    this.#revision++;
    this.#handler.notify.toolsChanged();
  }

  #serverFor(user: DemoUser): Server {
    const server = new Server(
      { name: "demo-tracker", version: "1.0.0" },
      { capabilities: { tools: { listChanged: true }, resources: {} } },
    );
    server.setRequestHandler("tools/list", async ({ params }) => {
      await sleep(LATENCY_MS);
      return this.#page(user, params?.cursor);
    });
    server.setRequestHandler("tools/call", async ({ params }) => {
      await sleep(LATENCY_MS);
      if (!toolsOf(user, this.#revision).some(({ name }) => name === params.name)) {
        throw invalid("There is no such tool.");
      }
      const text = `Ran ${params.name} for ${user.subject} at revision ${this.#revision}.`;
      return { content: [{ type: "text", text }] };
    });
    server.setRequestHandler("resources/list", async () => {
      await sleep(LATENCY_MS);
      return { resources: resourcesOf(user).map(({ text, ...resource }) => resource), ...HINTS };
    });
    server.setRequestHandler("resources/read", async ({ params }) => {
      await sleep(LATENCY_MS);
      const found = resourcesOf(user).find(({ uri }) => uri === params.uri);
      if (!found) throw invalid("There is no such resource.");
      return {
        contents: [{ uri: found.uri, mimeType: found.mimeType, text: found.text }],
        ...HINTS,
      };
    });
    return server;
  }

  /** A cursor names the revision that it came from, and dies with it. */
  #page(user: DemoUser, cursor: string | undefined): ListToolsResult {
    if (cursor !== undefined && this.#changesBetweenPages) {
      this.#changesBetweenPages = false;
      this.#changeTool();
    }
    const [revision, start = -1] = cursor?.split(":").map(Number) ?? [this.#revision, 0];
    if (revision !== this.#revision || !(start >= 0)) throw invalid("The cursor has expired.");
    const tools = toolsOf(user, revision);
    const end = start + PAGE_SIZE;
    const next = end < tools.length && { nextCursor: `${revision}:${end}` };
    return { tools: tools.slice(start, end), ...next, ...HINTS };
  }
}

function invalid(message: string): ProtocolError {
  return new ProtocolError(ProtocolErrorCode.InvalidParams, message);
}
