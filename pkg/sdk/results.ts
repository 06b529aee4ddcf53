/** Checks a result by the SDK's own schemas, forgiving what need not cost the caller all of it. */
import { SdkError, SdkErrorCode } from "@modelcontextprotocol/client";
import type { Tree } from "../driver/tree.js";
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
  result[field] = items.filter((item, index) => {
    const itemFault = faultWith({ [field]: [item] });
    if (itemFault) warn(`[mcp-cache] excluding item ${index} from ${method}: ${itemFault}`);
    return !itemFault;
  });
  return result;
}
