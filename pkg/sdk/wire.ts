import {
  type Client,
  isInputRequiredResult,
  type JSONRPCMessage,
  type RequestOptions,
  type SdkLogger,
  type StandardSchemaV1,
} from "@modelcontextprotocol/client";
import { Unshared } from "../driver/lookup.js";
import type { Tree } from "../driver/tree.js";
import { type Codec, internalsOf } from "./internals.js";
import { isList, vetted } from "./results.js";

const UNCHECKED: StandardSchemaV1 = {
  "~standard": { version: 1, vendor: "mcp-cache", validate: (value) => ({ value }) },
};

function hasKey(tree: object, wanted: string): boolean {
  const within = (value: unknown) => typeof value === "object" && value && hasKey(value, wanted);
  if (Array.isArray(tree)) return tree.some(within);
  for (const key in tree) if (key === wanted || within((tree as Tree)[key])) return true;
  return false;
}

/** Sends the cache's requests through the SDK, and checks their results in one pass. */
export class Wire {
  /** How many requests of its own the server has sent. */
  #questions = 0;

  constructor(
    private readonly client: Client,
    private readonly logger: SdkLogger,
  ) {}

  /** Takes every message from the server. */
  heard(message: JSONRPCMessage): void {
    if ("method" in message && "id" in message && message.method !== "ping") this.#questions++;
  }

  async send(method: string, params: Tree | undefined, options: RequestOptions): Promise<unknown> {
    const client = internalsOf(this.client);
    const codec = client._wireCodec();
    const modern = this.client.getProtocolEra() === "modern";
    const questions = this.#questions;
    let neededInput = false;
    const decodeResult: Codec["decodeResult"] = (_, raw) => {
      const { resultType = "complete" } = raw;
      if (!modern || resultType === "complete") return { kind: "complete", result: raw };
      neededInput = true;
      return codec.decodeResult(method, raw);
    };
    const raw = await client._requestWithSchemaViaCodec(
      { ...codec, decodeResult },
      { method, ...(params && { params }) },
      UNCHECKED,
      options,
    );
    if (modern && isInputRequiredResult(raw)) return raw;
    const result = vetted(codec, method, raw, (text) => this.logger.warn?.(text));
    // The SDK's check of every tool takes several times as long as this search.
    if (method === "tools/list" && hasKey(result, "x-mcp-header")) {
      client._excludeInvalidXMcpHeaderTools(result);
    }
    // A legacy server does not say which request its question belongs to, so it may be this one.
    if (!neededInput && questions === this.#questions) return result;
    // A page must stay readable for the walk that it is part of.
    return isList(method) ? { ...result, ttlMs: 0 } : new Unshared(result);
  }
}
