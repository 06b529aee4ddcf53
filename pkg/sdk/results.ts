/** Checks a result by the SDK's own schemas, forgiving what need not cost the caller all of it. */
import { SdkError, SdkErrorCode } from "@modelcontextprotocol/client";
import type { Tree } from "../driver/tree.js";
import { isObject } from "../options.js";
import type { ListMethod } from "../types.js";
import type { Codec } from "./internals.js";

const ITEM_FIELDS: Partial<Record<string, string>> = {
  "tools/list": "tools",
  "prompts/list": "prompts",
  "resources/list": "resources",
  "resources/templates/list": "resourceTemplates",
} satisfies Record<ListMethod, string>;

export function isList(method: string): boolean {
  return Object.hasOwn(ITEM_FIELDS, method);
}

/** Some servers write `null` for a field that they mean to leave out, such as `required`. */
function withoutNulls(value: unknown, depth: number): unknown {
  if (depth === 0 || !isObject(value)) return value;
  const present = Object.entries(value).filter(([, member]) => member !== null);
  return Object.fromEntries(present.map(([key, member]) => [key, withoutNulls(member, depth - 1)]));
}

/**
 * The result without the list items that break the protocol's schema, each of which is reported.
 * Throws as the SDK does for any other fault but a malformed hint, which is the cache's to judge.
 */
export function vetted(
  codec: Codec,
  method: string,
  raw: Tree,
  warn: (text: string) => void,
): Tree {
  const { resultType: _, ...result } = raw;
  if (result.nextCursor === null) delete result.nextCursor;
  const faultWith = (fields?: Tree): string | undefined => {
    const hinted = { ...result, ttlMs: 0, cacheScope: "private", ...fields };
    const verdict = codec.validateResult(method, hinted);
    return !verdict.ok && verdict.reason === "invalid" ? verdict.message : undefined;
  };

  const fault = faultWith();
  if (fault === undefined) return result;
  const field = ITEM_FIELDS[method];
  const items = field && result[field];
  if (!field || !Array.isArray(items) || faultWith({ [field]: [] })) {
    throw new SdkError(SdkErrorCode.InvalidResult, `Invalid result for ${method}: ${fault}`);
  }
  result[field] = items.flatMap((given, index) => {
    if (!faultWith({ [field]: [given] })) return [given];
    const item = withoutNulls(given, 2);
    const itemFault = faultWith({ [field]: [item] });
    if (itemFault) warn(`[mcp-cache] excluding item ${index} from ${method}: ${itemFault}`);
    return itemFault ? [] : [item];
  });
  return result;
}
