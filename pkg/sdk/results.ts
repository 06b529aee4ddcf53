/** Has a result checked by the SDK's own schemas, forgiving what need not cost the caller all of it. */
import * as sdk from "@modelcontextprotocol/client";
import type { Tree } from "../driver/tree.js";
import { isObject } from "../options.js";
import { hasValidHeaders } from "../session/headers.js";
import type { ListMethod } from "../types.js";

export type Logger = { warn?(text: string): void };

/** Of each list: the name of its array, the capability that offers it, and the type of an item. */
export const LISTS = {
  "tools/list": { field: "tools", capability: "tools", type: "Tool" },
  "prompts/list": { field: "prompts", capability: "prompts", type: "Prompt" },
  "resources/list": { field: "resources", capability: "resources", type: "Resource" },
  "resources/templates/list": {
    field: "resourceTemplates",
    capability: "resources",
    type: "ResourceTemplate",
  },
} as const satisfies Record<ListMethod, object>;

export function isList(method: string): method is ListMethod {
  return Object.hasOwn(LISTS, method);
}

/**
 * What the SDK is shown of a cacheable result. It would fail all of it for a malformed hint, which
 * is the cache's to judge, or for one odd item of a list.
 */
export function envelopeOf(method: string, result: Tree): Tree {
  const envelope: Tree = { ...result, resultType: "complete", ttlMs: 0, cacheScope: "private" };
  if (!isList(method)) return envelope;
  const { field } = LISTS[method];
  if (Array.isArray(result[field])) envelope[field] = [];
  if (result.nextCursor === null) delete envelope.nextCursor;
  return envelope;
}

/** The result as `client` gives it out. Each list item that must be left out is reported. */
export function vetted(client: sdk.Client, method: string, given: Tree, logger?: Logger): Tree {
  const { resultType: _, ...result } = given;
  if (!isList(method)) return result;
  if (result.nextCursor === null) delete result.nextCursor;
  const { field, type } = LISTS[method];
  const schema = sdk.specTypeSchemas[type];
  const checksHeaders = type === "Tool" && mirrorsHeaders(client);
  const kept: unknown[] = [];
  const exclude = (what: string) => logger?.warn?.(`[mcp-cache] excluding ${what}`);
  for (const [index, sent] of (result[field] as unknown[]).entries()) {
    const isOdd = faultOf(schema, sent);
    const item = isOdd ? withoutNulls(sent, 2) : sent;
    const fault = isOdd && faultOf(schema, item);
    if (fault) exclude(`item ${index} from ${method}: ${fault}`);
    else if (!checksHeaders || hasValidHeaders(item)) kept.push(item);
    else exclude(`tool '${(item as Tree).name}' from ${method}: its x-mcp-header is invalid`);
  }
  return { ...result, [field]: kept };
}

/** As in the SDK, which tells stdio in the same way. */
function mirrorsHeaders(client: sdk.Client): boolean {
  const { transport = {} } = client;
  return client.getProtocolEra() === "modern" && !("stderr" in transport && "pid" in transport);
}

function faultOf(schema: sdk.StandardSchemaV1Sync, item: unknown): string | undefined {
  const issue = schema["~standard"].validate(shallow(item)).issues?.[0];
  return issue && `${issue.path?.join(".") ?? ""} ${issue.message}`.trim();
}

/** The SDK would walk all of a tool's `properties`, most of a list, only to find that it is JSON. */
function shallow(item: unknown): unknown {
  if (!isObject(item) || !isObject(item.inputSchema)) return item;
  const { type, properties, required } = item.inputSchema;
  return isObject(properties) ? { ...item, inputSchema: { type, required } } : item;
}

/** Some servers write `null` for a field that they mean to leave out, such as `required`. */
function withoutNulls(value: unknown, depth: number): unknown {
  if (depth === 0 || !isObject(value)) return value;
  const present = Object.entries(value).filter(([, member]) => member !== null);
  return Object.fromEntries(present.map(([key, member]) => [key, withoutNulls(member, depth - 1)]));
}
