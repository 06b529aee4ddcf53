/** The core's verdicts on headers, for the transports that have any. */
import { isObject } from "../options.js";
import type { Params } from "../types.js";
import * as core from "../wasm/generated/core.js";

export { isAuthStatus } from "../wasm/generated/core.js";

/** A request's headers, by their names in lower case. */
export type HeaderMap = ReadonlyMap<string, string>;

/** What a client assumes of a server that it knows nothing about. */
export const MODERN_REVISION = "2026-07-28";

/** Clients choose the names, so there must be an end to them. */
const REMEMBERED_NAMES = 256;

/** Keeps a verdict on a name, which every hit asks for again. */
function remembered<Verdict>(judge: (name: string) => Verdict): (name: string) => Verdict {
  const verdicts = new Map<string, Verdict>();
  return (name) => {
    let verdict = verdicts.get(name);
    if (verdict !== undefined) return verdict;
    verdict = judge(name);
    if (verdicts.size === REMEMBERED_NAMES) verdicts.clear();
    verdicts.set(name, verdict);
    return verdict;
  };
}

export const headerRole = /* @__PURE__ */ remembered(core.headerRole);
export const reachesServer = /* @__PURE__ */ remembered(core.reachesServer);

export function withRole(headers: Iterable<[string, string]>, role: core.HeaderRole) {
  return [...headers].filter(([name]) => headerRole(name) === role);
}

/** Whether a modern client may offer the tool. The spec has it drop one with a wrong `x-mcp-header`. */
export function hasValidHeaders(tool: unknown): boolean {
  return paramHeaders(tool, undefined) !== undefined;
}

/** The headers in which a modern request mirrors its body. A call's follow the definition `tool`. */
export function mirrorHeaders(method: string, params: Params | undefined, tool: unknown) {
  const headers: [string, string][] = [["mcp-method", method]];
  const field = core.namedBy(method);
  const name = field && params?.[field];
  if (typeof name === "string") headers.push(["mcp-name", core.encodeHeaderValue(name)]);
  for (const [name, value] of paramHeaders(tool, params?.arguments) ?? [])
    headers.push([`mcp-param-${name}`, value]);
  return headers;
}

function paramHeaders(tool: unknown, args: unknown): [string, string][] | undefined {
  const schema = isObject(tool) ? tool.inputSchema : undefined;
  if (!isAnnotated(schema)) return [];
  return core.paramHeaders(JSON.stringify(schema), JSON.stringify(args) ?? "");
}

/** Few schemas are, and this search costs a fraction of showing each one to the core. */
function isAnnotated(tree: unknown): boolean {
  if (Array.isArray(tree)) return tree.some(isAnnotated);
  if (!isObject(tree)) return false;
  for (const key in tree) if (key === "x-mcp-header" || isAnnotated(tree[key])) return true;
  return false;
}
