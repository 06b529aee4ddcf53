import {
  Client,
  isJSONRPCErrorResponse,
  type JSONRPCResponse,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type StandardSchemaV1,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { isRefusal } from "../sdk/errors.js";
import type { Params } from "../types.js";
import type { Target } from "./arguments.js";
import { CommandError, type Quote } from "./output.js";

const ANYTHING: StandardSchemaV1 = {
  "~standard": { version: 1, vendor: "mcp-cache", validate: (value) => ({ value }) },
};
const STDERR_KEPT = 65_536;

export interface Reply {
  readonly result: unknown;
  /** Why the official client would not pass this result on. */
  readonly objection?: string;
}

/** The server is there, and said no to one request. */
export class Refusal extends Error {
  constructor(
    message: string,
    /** The JSON-RPC code, which the cache reads. */
    readonly code?: number,
  ) {
    super(message);
  }
}

/** A method that is not found comes with status 404, whose body the client does not read. */
function errorInBody(failure: unknown): ProtocolError | undefined {
  if (!(failure instanceof SdkHttpError)) return;
  try {
    const body: unknown = JSON.parse(String(failure.data.text));
    if (isJSONRPCErrorResponse(body)) return new ProtocolError(body.error.code, body.error.message);
  } catch {
    // The status is all there is to report.
  }
  return;
}

/** The official client, but giving each result as the server sent it, however malformed. */
export class Connection extends Client {
  #lastResponse: JSONRPCResponse | undefined;
  #stderr = "";

  constructor(
    private readonly target: Target,
    private readonly timeoutMs: number,
    private readonly quote: Quote,
  ) {
    // Over stdio, silence is how some legacy servers answer the probe.
    const probe = { timeoutMs: "url" in target ? timeoutMs : timeoutMs / 3 };
    // The client's own log would quote the server.
    const logger = { debug() {}, warn() {} };
    super(
      { name: "mcp-cache", version: "1" },
      { versionNegotiation: { mode: "auto", probe }, logger },
    );
  }

  async open(): Promise<void> {
    try {
      await this.#within(this.connect(this.#transport(), { timeout: this.timeoutMs }), 2);
    } catch (error) {
      throw this.#unreachable(error);
    }
  }

  /** One request at a time. Throws `Refusal`, or `CommandError` if the server is gone. */
  async ask(method: string, params: Params | undefined): Promise<Reply> {
    const options = { timeout: this.timeoutMs, allowInputRequired: true };
    this.#lastResponse = undefined;
    const failure = await this.request({ method, params }, ANYTHING, options).then(
      () => undefined,
      (error: unknown) => error,
    );
    const response = this.#lastResponse as JSONRPCResponse | undefined;
    if (response && "result" in response)
      return { result: response.result, ...(failure ? { objection: this.#explain(failure) } : {}) };
    const error = errorInBody(failure) ?? failure;
    if (error instanceof ProtocolError) throw new Refusal(this.#explain(error), error.code);
    if (error instanceof SdkHttpError || isRefusal(error)) throw new Refusal(this.#explain(error));
    throw this.#unreachable(failure);
  }

  /** Ends the session or the process. Whatever goes wrong here no longer matters. */
  async end(): Promise<void> {
    const { transport } = this;
    if (transport instanceof StreamableHTTPClientTransport)
      await this.#within(transport.terminateSession(), 1).catch(() => {});
    await this.close().catch(() => {});
  }

  protected override _onresponse(response: JSONRPCResponse): void {
    this.#lastResponse = response;
    super._onresponse(response);
  }

  #transport(): StreamableHTTPClientTransport | StdioClientTransport {
    const { target } = this;
    if ("url" in target) {
      const requestInit = { headers: Object.fromEntries(target.headers) };
      return new StreamableHTTPClientTransport(target.url, { requestInit });
    }
    // The user typed the command, so it gets the environment that their shell would give it.
    const env = process.env as Record<string, string>;
    const transport = new StdioClientTransport({ ...target, env, stderr: "pipe" });
    transport.stderr?.on("data", (chunk) => {
      this.#stderr = (this.#stderr + chunk).slice(-STDERR_KEPT);
    });
    return transport;
  }

  /** The client puts no deadline on notifications, or on ending a session. */
  #within(work: Promise<void>, timeouts: number): Promise<void> {
    const expiry = new SdkError(SdkErrorCode.RequestTimeout, "Timed out");
    const deadline = new Promise<never>((_, reject) => {
      setTimeout(reject, timeouts * this.timeoutMs, expiry);
    });
    return Promise.race([work, deadline]);
  }

  #unreachable(error: unknown): CommandError {
    const lines = this.#stderr.split(/\r?\n/).filter((line) => line.trim());
    const telling = lines.findLast((line) => /^\S.*error|^error/i.test(line)) ?? lines.at(-1);
    const stderr = telling ? ` Its stderr says: ${this.quote(telling)}` : "";
    return new CommandError(`Cannot talk to the server. ${this.#explain(error)}${stderr}`);
  }

  /** Leaves out what quotes a piece of a response's body, as half a secret cannot be found. */
  #explain(error: unknown): string {
    if (error instanceof SdkHttpError) {
      const check = isRefusal(error)
        ? " Check the credentials in --header."
        : error.status < 500
          ? " Check that the URL is its Streamable HTTP endpoint."
          : "";
      return `It answered with HTTP ${error.status}.${check}`;
    }
    if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout)
      return `It did not answer within ${this.timeoutMs / 1000} s. See --timeout.`;
    if (error instanceof SyntaxError) return "Its answer is not JSON.";
    if (!(error instanceof Error)) return "It gave no answer.";
    if (error.name === "ZodError") return "Its answer is not a JSON-RPC message.";
    const cause = error.cause ?? (error as { data?: { cause?: unknown } }).data?.cause;
    if (cause instanceof Error && !(error instanceof ProtocolError)) return this.#explain(cause);
    const code = error instanceof ProtocolError ? `Error ${error.code}: ` : "";
    const text = error.message || ((error as NodeJS.ErrnoException).code ?? error.name);
    return `${code}${this.quote(text.replace(/\s*\n\s+/g, " ")).replace(/\.$/, "")}.`;
  }
}
