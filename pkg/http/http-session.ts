import { decode } from "../bytes.js";
import { Cursors } from "../session/cursors.js";
import type { HeaderMap } from "../session/headers.js";
import { Recent } from "../session/recent.js";
import type { Visible } from "../session/request-keys.js";
import { Session } from "../session/session.js";
import { discard } from "../streams.js";
import { type RpcRequest, readClientMessage } from "../wasm/generated/core.js";
import type { Upstream } from "./upstream.js";

const MIRRORS = ["mcp-protocol-version", "mcp-method", "mcp-name"];
const RESUMABLE_EVENTS = 256;
/** Clients and servers choose their ids, so there must be an end to what is kept of them. */
const RESUMABLE_LENGTH = 1024;

/** The id of a request or an event means something only in its session. */
const inSession = (headers: HeaderMap, id: string | undefined): string =>
  `${headers.get("mcp-session-id")}\n${id}`;

/** A session, with what ties one HTTP request to another. */
export class HttpSession extends Session {
  readonly cursors = new Cursors(this);
  readonly #cancels = new Map<string, () => void>();
  readonly #resumable = new Recent<RpcRequest>(RESUMABLE_EVENTS);

  constructor(
    readonly upstream: Upstream,
    partition: string,
  ) {
    super({ ...upstream.options, namespace: upstream.namespace, partition });
    this.reader.anonymous = upstream.keys.anonymous;
  }

  /** The size past which a reply is not read. It has room for the envelope of the largest result. */
  get replyLimit(): number {
    return Math.min(this.driver.core.maxResultBytes, this.upstream.maxReplyBytes) + 4096;
  }

  /** Reads a client's message, and acts on it if it is a cancellation. */
  read(body: Uint8Array, headers: HeaderMap): ReturnType<typeof readClientMessage> {
    const [version, mirrored, name] = MIRRORS.map((header) => headers.get(header));
    const message = readClientMessage(body, version ?? "", mirrored ?? "", name ?? "");
    if (message !== "notification") return message;
    const { method, params } = JSON.parse(decode(body));
    if (method === "notifications/cancelled")
      this.#cancels.get(inSession(headers, JSON.stringify(params?.requestId)))?.();
    return message;
  }

  /** Learns from the status of a response, which it gives back as it is. */
  async answered(verb: string, request: Visible, response: Response): Promise<Response> {
    const sessionId = request.headers.get("mcp-session-id");
    const credential = () => this.upstream.keys.of(request, "").credential();
    await this.status(response.status, { verb, sessionId, credential }).catch((error: unknown) => {
      discard(response.body);
      throw error;
    });
    return response;
  }

  /**
   * Resolves if the request is cancelled before `outcome` settles. It is a promise, as workerd lets
   * only a request's own context touch its connection.
   */
  cancellation(headers: HeaderMap, id: string, outcome: Promise<unknown>): Promise<void> {
    return new Promise((cancel) => {
      const key = inSession(headers, id);
      // Without a session, an id names no one request, for us or for the server.
      if (headers.get("mcp-session-id")) this.#cancels.set(key, cancel);
      void Promise.allSettled([outcome]).then(() => this.#cancels.delete(key));
    });
  }

  /** Notes an event in the response to `rpc`, from which the client may resume. */
  passed(headers: HeaderMap, eventId: string, rpc: RpcRequest): void {
    const key = inSession(headers, eventId);
    if ((key + rpc.id + rpc.method).length > RESUMABLE_LENGTH) return;
    this.#resumable.set(key, { ...rpc, kind: "forward", params: "", client: "", subject: "" });
  }

  /** The request whose response a `GET` resumes, if it does. */
  resumed(headers: HeaderMap): RpcRequest | undefined {
    return this.#resumable.get(inSession(headers, headers.get("last-event-id")));
  }
}
