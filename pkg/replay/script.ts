/** Reads scripts, and finds the mistakes in them before anything runs. */
import { validate } from "@cfworker/json-schema";
import { scriptSchema } from "./schema.js";
import type { Path, Script, Step } from "./types.js";

/** A mistake in a script, as opposed to an expectation that does not hold. */
export class ScriptError extends Error {
  override readonly name = "ScriptError";

  constructor(
    readonly path: Path,
    /** The message, without the place. */
    readonly problem: string,
  ) {
    super(path.length > 0 ? `/${path.join("/")}: ${problem}` : problem);
  }
}

export const ACTIONS = [
  "request",
  "list",
  "catalog",
  "callTool",
  "peek",
  "abort",
  "notify",
  "listener",
  "credential",
  "rotate",
  "clear",
  "invalidate",
  "reload",
  "store",
  "advance",
  "shiftWall",
] as const satisfies readonly (keyof Step)[];

export const ANSWERS = ["reply", "pages", "fail"] as const satisfies readonly (keyof Step)[];

/** The fields that mean something only beside one of some others. */
const COMPANIONS: Partial<Record<keyof Step, readonly (keyof Step)[]>> = {
  as: ["request", "list", "catalog", "callTool", "peek"],
  params: ["request", "list", "catalog", "notify"],
  mode: ["request", "list", "catalog"],
  callTool: ["plan"],
  plan: ["callTool"],
  perTool: ["callTool"],
  repeat: ["notify"],
  to: ["reply", "fail"],
};

function checkShape(value: unknown, root: Path): asserts value is Script {
  const { errors } = validate(value, scriptSchema(), { draft: "2020-12" });
  // Errors run from the root down to each cause, so the first that has no child is a cause.
  const cause = errors.find(
    (error, index) => !errors[index + 1]?.keywordLocation.startsWith(`${error.keywordLocation}/`),
  );
  if (!cause) return;
  const keys = cause.instanceLocation.split("/").slice(1);
  const path = keys.map((key) =>
    /^\d+$/.test(key) ? Number(key) : decodeURI(key).replaceAll("~1", "/").replaceAll("~0", "~"),
  );
  const problem = cause.keywordLocation.endsWith("/propertyNames/enum")
    ? cause.error.replace("Instance does not match any of", "This field is not one of")
    : cause.error.replace(/^Instance\b/, "This value's").replace(/^This value's does/, "This does");
  throw new ScriptError([...root, ...path], problem);
}

/** Checks the rules that span fields and steps. `calls` holds the earlier named steps. */
function checkStep(step: Step, path: Path, script: Script, calls: Map<string, Step>): void {
  const require = (field: string | undefined, valid: boolean, problem: string): void => {
    if (!valid) throw new ScriptError(field ? [...path, field] : path, problem);
  };
  for (const group of [ACTIONS, ANSWERS]) {
    const [first, second] = group.filter((field) => field in step);
    require(second, !second, `"${first}" and "${second}" each need a step of their own.`);
  }
  for (const [field, others] of Object.entries(COMPANIONS)) {
    const valid = !(field in step) || others.some((other) => other in step);
    require(field, valid, `"${field}" needs "${others.join('" or "')}" in the same step.`);
  }
  const { by, as, abort, plan, store } = step;
  const endpoints = Object.keys(endpointsOf(script));
  require("by", !by || endpoints.includes(by), `The endpoints are: ${endpoints.join(", ")}.`);
  require("abort", !abort || calls.has(abort), 'No earlier step has this name as its "as".');
  const planned = !plan || calls.get(plan)?.catalog === true;
  require("plan", planned, 'No earlier "catalog" step has this name as its "as".');
  require("store", !store || !!script.options?.store, 'This needs "store": true in "options".');
  require("as", !as || !calls.has(as), "An earlier call has this name already.");
  if (as) calls.set(as, step);
}

export function endpointsOf(script: Script): NonNullable<Script["endpoints"]> {
  return script.endpoints ?? { main: {} };
}

function parse(source: unknown): unknown {
  try {
    // An object goes through text too, so that it holds nothing that a file could not.
    return JSON.parse(
      typeof source === "string" ? source.replace(/^\uFEFF/, "") : JSON.stringify(source),
    );
  } catch (error) {
    throw new ScriptError([], `The script is not JSON: ${(error as Error).message}`);
  }
}

/** The scripts in `source`, each with its place. Throws at the first mistake. */
export function readScripts(source: unknown): { script: Script; root: Path }[] {
  const value = parse(source);
  const several = Array.isArray(value);
  if (several && value.length === 0) throw new ScriptError([], "The array holds no script.");
  return (several ? value : [value]).map((script: unknown, index) => {
    const root = several ? [index] : [];
    checkShape(script, root);
    const calls = new Map<string, Step>();
    for (const [at, step] of script.steps.entries())
      checkStep(step, [...root, "steps", at], script, calls);
    return { script, root };
  });
}
