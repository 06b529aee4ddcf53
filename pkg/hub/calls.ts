/** Tool calls: connect, verify, send. */

import type { CallToolRequest, CallToolResult, Tool } from "@modelcontextprotocol/client";
import type { Deadline } from "../driver/deadline.js";
import { hasCode } from "../errors.js";
import type { Plans } from "../session/plans.js";
import type { Tool as Definition, Frozen, Send } from "../types.js";
import type { Connection } from "./client/connection.js";
import type { Fence } from "./client/hub-client.js";
import type { Attempt } from "./connector.js";
import { callDeadline } from "./deadline.js";
import type { Server } from "./server.js";
import type { HubCallOptions } from "./types.js";

/** `name` is the server's own. */
type Params = CallToolRequest["params"];

/** One call of one tool. */
export class ToolCall {
  /** Ends the wait for a connection and the fence. Once the call has left, the SDK times it. */
  #deadline: Deadline | undefined;
  #hasLeft = false;

  constructor(
    private readonly server: Server,
    private readonly params: Params,
    private readonly options: HubCallOptions = {},
  ) {}

  /** Sends it only if the server's definition has this digest. */
  exactly(digest: string): Promise<CallToolResult> {
    return this.#timed(() => this.#fenced(digest));
  }

  /** Sends it on the definition that the host was given. With none, any that is offered will do. */
  asListed(plans: Plans): Promise<CallToolResult> {
    return plans.call(this.params.name, (digest) =>
      digest === undefined ? this.#timed(() => this.#unplanned()) : this.exactly(digest),
    );
  }

  get #signal(): AbortSignal | undefined {
    return this.#deadline?.signal ?? this.options.signal;
  }

  async #timed(call: () => Promise<CallToolResult>): Promise<CallToolResult> {
    this.#deadline = callDeadline(this.server.entry.name, this.options);
    this.server.upstream.endCoolOff();
    try {
      return await call();
    } finally {
      this.#deadline?.release();
    }
  }

  async #unplanned(): Promise<CallToolResult> {
    const { server } = this;
    // A list that is asked for on an open connection serves the fence too.
    const { catalog } =
      server.listing ?? (await this.#connected(() => server.load({ signal: this.#signal })));
    try {
      return await this.#fenced(catalog.digest);
    } catch (error) {
      if (this.#hasLeft || !hasCode(error, "catalog-changed") || !error.catalog) throw error;
      return this.#fenced(error.catalog.digest);
    }
  }

  async #fenced(digest: string): Promise<CallToolResult> {
    const { server } = this;
    try {
      return await this.#connected((connection, attempt) =>
        this.#attempt(digest, connection, attempt),
      );
    } catch (error) {
      if (hasCode(error, "catalog-changed") && error.catalog) await server.adopt(error.catalog);
      throw error;
    }
  }

  #connected<T>(request: (connection: Connection, attempt: Attempt) => Promise<T>): Promise<T> {
    return this.server.upstream.connector.run(async (connection, attempt) => {
      await connection.listening(this.#signal);
      return request(connection, attempt);
    }, this.#signal);
  }

  #attempt(digest: string, connection: Connection, attempt: Attempt): Promise<CallToolResult> {
    const { server } = this;
    const fence: Fence = (params, dispatch) => {
      const send: Send = (method, checked, extra) => {
        if (method !== "tools/call") return server.upstream.send(method, checked, extra);
        connection.requireOpen();
        server.verified(extra.tool as Frozen<Definition>);
        this.#deadline?.lift();
        this.#hasLeft = true;
        return dispatch(checked as Params, extra.tool as Tool);
      };
      const options = { digest, signal: this.#signal };
      return server.session.callTool(params, options, { send }) as ReturnType<typeof dispatch>;
    };
    return fence(this.params, (params, tool) => {
      attempt.sent = "call";
      return connection.callTool(params, tool, this.options, (...round) => {
        attempt.sent = "next-round";
        return fence(...round);
      });
    });
  }
}
