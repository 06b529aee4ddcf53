import { requireOption } from "../errors.js";
import type { HttpSession } from "../http/http-session.js";
import type { HeaderList } from "../http/options.js";
import { isObject } from "../options.js";
import { type HeaderMap, headerRole, MODERN_REVISION, mirrorHeaders } from "../session/headers.js";
import type { Visible } from "../session/request-keys.js";
import type { Params } from "../types.js";

const VERSION = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";
const INFO = "io.modelcontextprotocol/clientInfo";

export type Outgoing = Pick<RequestInit, "headers" | "body"> & { method: string };

/** How a client showed itself to the server in one request, so that others can be made like it. */
export class RequestTemplate implements Visible {
  readonly headers: HeaderMap;
  readonly cookies: string;
  /** What a modern client says about itself in each request. */
  readonly meta: Params | undefined;
  /** What goes into a body that the key does not hold already, as JSON text. */
  readonly context: string;
  readonly #hasProof: boolean;

  /** `meta` is the `_meta` of a modern request, as JSON text. `init` has options like `redirect`. */
  constructor(
    headers: HeaderMap,
    meta: string,
    private readonly init: RequestInit,
  ) {
    const lasts = (name: string): boolean =>
      !["neutral", "proof"].includes(headerRole(name)) && !name.startsWith("mcp-param-");
    this.headers = new Map([...headers].filter(([name]) => lasts(name)));
    this.cookies = init.credentials ?? "same-origin";
    this.#hasProof = headers.has("dpop");
    const said: unknown = meta && JSON.parse(meta);
    if (isObject(said))
      this.meta = Object.fromEntries([VERSION, CAPABILITIES, INFO].map((key) => [key, said[key]]));
    this.context = JSON.stringify([this.meta?.[VERSION], this.meta?.[CAPABILITIES]]);
  }

  /** Until a client has spoken: a modern one with no capabilities. */
  static initial(given?: HeaderList): RequestTemplate {
    const headers = new Headers(given);
    headers.set("mcp-protocol-version", MODERN_REVISION);
    const meta = JSON.stringify({ [VERSION]: MODERN_REVISION, [CAPABILITIES]: {} });
    // A page cannot see where a redirect leads, and its requests across origins need CORS anyway.
    const redirect = globalThis.location ? "follow" : "manual";
    return new RequestTemplate(new Map(headers), meta, { redirect });
  }

  async send(session: HttpSession, outgoing: Outgoing, signal: AbortSignal): Promise<Response> {
    requireOption(
      !this.#hasProof,
      "fetch must add the DPoP proofs for the endpoint to send requests, as the client's cannot be used again.",
    );
    const response = await session.upstream.send({ ...this.init, body: null, ...outgoing, signal });
    return session.answered(outgoing.method, this, response);
  }

  /** `tool` is the definition that a tool call's headers follow. */
  request(id: number, method: string, params: Params | undefined, tool: unknown): Outgoing {
    if (!this.meta) return this.post({ id, method, params });
    const headers = mirrorHeaders(method, params, tool);
    const _meta = { ...this.meta, ...(params?._meta as Params | undefined) };
    return this.post({ id, method, params: { ...params, _meta } }, headers);
  }

  post(message: object, own: [string, string][] = []): Outgoing {
    const headers = Object.fromEntries([...this.headers, ...own]);
    headers.accept = "application/json, text/event-stream";
    headers["content-type"] = "application/json";
    return { method: "POST", headers, body: JSON.stringify({ jsonrpc: "2.0", ...message }) };
  }

  /** The `GET` that goes on with a response after one of its events. */
  resumption(eventId: string): Outgoing {
    const own = { accept: "text/event-stream", "last-event-id": eventId };
    return { method: "GET", headers: { ...Object.fromEntries(this.headers), ...own } };
  }
}
