/** A configurable MCP server for tests, built on the official server package. */
import { randomUUID } from "node:crypto";
import { toNodeHandler } from "@modelcontextprotocol/node";
import {
  createMcpHandler,
  InMemoryTransport,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { serve } from "./browser.js";

const LISTS = {
  "tools/list": "tools",
  "prompts/list": "prompts",
  "resources/list": "resources",
  "resources/templates/list": "resourceTemplates",
};

/** A tool that takes any arguments. */
export function tool(name, fields = {}) {
  return { name, inputSchema: { type: "object" }, ...fields };
}

/**
 * Every field is read anew for each request, so a test may change it at any time.
 *
 *     const server = await new TestServer({ tools: [tool("search")] }).listen();
 *     server.count("tools/list");
 */
export class TestServer {
  /** `"modern"` speaks 2026-07-28, and older revisions without sessions. `"legacy"` only those. */
  era = "modern";
  /** Whether a legacy HTTP server has sessions, and with them a stream for notifications. */
  sessions = true;
  name = "test-server";
  capabilities = {
    tools: { listChanged: true },
    prompts: { listChanged: true },
    resources: { listChanged: true, subscribe: true },
  };
  tools = [tool("echo")];
  prompts = [{ name: "greet" }];
  resources = [{ name: "note", uri: "test://note" }];
  resourceTemplates = [{ name: "notes", uriTemplate: "test://{name}" }];
  pageSize = Number.POSITIVE_INFINITY;
  /** What a modern server's cacheable results carry. */
  hints = { ttlMs: 60_000, cacheScope: "private" };
  /** By method: `(params, { answer, context, headers }) => result`, where `answer()` is the usual. */
  handlers = {};
  /** Over HTTP: `(request, message) => Response | undefined`, to answer in the server's place. */
  intercept;
  /** Each request that has arrived, as `{ method, params, headers }`. */
  requests = [];
  /** Of the HTTP endpoint, once it listens. */
  url;
  #connected = new Set();
  #legacySessions = new Map();
  #modern = createMcpHandler(({ era }) => this.#instance(era));
  #closers = [() => this.#modern.close()];

  constructor(fields = {}) {
    Object.assign(this, fields);
  }

  count(method) {
    return this.requests.filter((request) => request.method === method).length;
  }

  /** Serves Streamable HTTP on a free loopback port. */
  async listen() {
    const site = await serve({ "/mcp": this.nodeHandler() });
    this.url = `${site.url}/mcp`;
    this.#closers.push(site.close);
    return this;
  }

  nodeHandler() {
    return toNodeHandler({ fetch: (request) => this.fetch(request) });
  }

  /** The HTTP endpoint, with no socket. */
  async fetch(request) {
    const message = request.method === "POST" ? await request.json() : undefined;
    if (message) this.#record(message, Object.fromEntries(request.headers));
    const intercepted = await this.intercept?.(request, message);
    if (intercepted) return intercepted;
    if (this.era === "modern") return this.#modern.fetch(request, { parsedBody: message });
    if (!this.sessions && !message) return new Response(null, { status: 405 });
    const known = this.#legacySessions.get(request.headers.get("mcp-session-id"));
    const transport = known ?? (await this.#legacySession());
    return transport.handleRequest(request, { parsedBody: message });
  }

  /** Serves one connection on a stream transport, such as stdio. */
  async attach(transport) {
    const instance = (era) => {
      const server = this.#instance(era);
      this.#connected.add(server);
      return server;
    };
    if (this.era === "legacy") await instance("legacy").connect(transport);
    else serveStdio(({ era }) => instance(era), { transport });
    const { onmessage } = transport;
    transport.onmessage = (message, extra) => {
      this.#record(message, {});
      onmessage(message, extra);
    };
    this.#closers.push(() => transport.close());
  }

  /** The client's end of a new in-process connection. */
  async inProcess() {
    const [client, server] = InMemoryTransport.createLinkedPair();
    await this.attach(server);
    return client;
  }

  /** Announces a change to `"tools"`, `"prompts"` or `"resources"`. */
  async changed(list) {
    this.#modern.notify[`${list}Changed`]();
    await this.#notify({ method: `notifications/${list}/list_changed` });
  }

  async updated(uri) {
    this.#modern.notify.resourceUpdated(uri);
    await this.#notify({ method: "notifications/resources/updated", params: { uri } });
  }

  /** Ends every open HTTP notification stream, and keeps serving. */
  async dropStreams() {
    for (const session of this.#legacySessions.values()) session.closeStandaloneSSEStream();
    const old = this.#modern;
    this.#modern = createMcpHandler(({ era }) => this.#instance(era));
    await old.close();
  }

  async close() {
    for (const server of this.#connected) await server.close();
    for (const close of this.#closers.splice(0)) await close();
  }

  #record({ id, method, params }, headers) {
    if (id !== undefined && method) this.requests.push({ method, params, headers });
  }

  async #notify(notification) {
    for (const server of this.#connected) {
      if (server.transport) await server.notification(notification);
    }
  }

  async #legacySession() {
    const server = this.#instance("legacy");
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: this.sessions ? randomUUID : undefined,
      // Node holds back a stream's headers until its first bytes.
      keepAliveMs: 50,
      onsessioninitialized: (id) => {
        this.#legacySessions.set(id, transport);
        this.#connected.add(server);
      },
    });
    await server.connect(transport);
    return transport;
  }

  #instance(era) {
    const hints = era === "modern" ? this.hints : {};
    const server = new Server(
      { name: this.name, version: "1.0.0" },
      { capabilities: this.capabilities, cacheHints: { "server/discover": hints } },
    );
    const answers = {
      "tools/call": ({ name }) => ({ content: [{ type: "text", text: `called ${name}` }] }),
      "resources/read": ({ uri }) => ({ contents: [{ uri, text: `text of ${uri}` }], ...hints }),
    };
    for (const [method, field] of Object.entries(LISTS)) {
      answers[method] = (params) => ({ ...this.#page(field, params?.cursor), ...hints });
    }
    for (const [method, usual] of Object.entries(answers)) {
      if (!this.capabilities[method.split("/")[0]]) continue;
      server.setRequestHandler(method, ({ params }, context) => {
        const answer = () => usual(params);
        const headers = Object.fromEntries(context.http?.req?.headers ?? []);
        return this.handlers[method]?.(params, { answer, context, headers }) ?? answer();
      });
    }
    return server;
  }

  #page(field, cursor = "0") {
    const end = Number(cursor) + this.pageSize;
    const page = { [field]: this[field].slice(Number(cursor), end) };
    return end < this[field].length ? { ...page, nextCursor: String(end) } : page;
  }
}
