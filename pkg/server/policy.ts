import { requireOption } from "../errors.js";
import { isObject, requireKnown } from "../options.js";
import { resolveHints } from "../wasm/generated/core.js";

export interface Hint {
  /** For how long a client may reuse the result. */
  ttlMs?: number | undefined;
  /** `"public"` only if the result is the same for every user. */
  cacheScope?: "public" | "private" | undefined;
}

/** A default, and what differs from it by method. */
export interface HintPolicyOptions extends Hint {
  /** `server/discover` */
  discover?: Hint | undefined;
  /** `tools/list` */
  tools?: Hint | undefined;
  /** `prompts/list` */
  prompts?: Hint | undefined;
  /** `resources/list` */
  resources?: Hint | undefined;
  /** `resources/templates/list` */
  resourceTemplates?: Hint | undefined;
  /** `resources/read` */
  resourceRead?: Hint | undefined;
}

export interface ApplyOptions {
  /** The definition of the resource that was read. Only its hint counts. */
  definition?: Hint | undefined;
  /** Whether the client speaks a revision before 2026-07-28, which has no hints. */
  legacy?: boolean | undefined;
}

/** `Result` with the hints that a policy has set, whatever it held in their place. */
export type Hinted<Result> = {
  [Field in keyof Result as Exclude<Field, keyof Hint>]: Result[Field];
} & { ttlMs?: number; cacheScope?: "public" | "private" };

export interface HintPolicy {
  /** A shallow copy of `result`, with its hints. */
  apply<Result extends object>(
    method: string,
    result: Result,
    options?: ApplyOptions,
  ): Hinted<Result>;
}

const FIELDS = ["ttlMs", "cacheScope"] as const;
const METHODS = [
  "discover",
  "tools",
  "prompts",
  "resources",
  "resourceTemplates",
  "resourceRead",
] as const satisfies readonly (keyof HintPolicyOptions)[];

/** Needs the core loaded. */
export function hintPolicy(options: HintPolicyOptions): HintPolicy {
  requireKnown(options, "the hint policy's options", [...FIELDS, ...METHODS]);
  const policy: HintPolicyOptions = checkedHint(options, "");
  for (const method of METHODS) {
    const { [method]: hint = {} } = options;
    requireKnown(hint, `the fields of ${method}`, FIELDS);
    policy[method] = checkedHint(hint, `${method}.`);
  }
  return {
    apply(method, result, options = {}) {
      requireOption(typeof method === "string", "method must be a string.");
      requireOption(isObject(result), "result must be an object.");
      requireKnown(options, "the options of apply", ["definition", "legacy"]);
      const { definition = {}, legacy = false } = options;
      requireOption(isObject(definition), "definition must be an object.");
      requireOption(typeof legacy === "boolean", "legacy must be true or false.");
      const hints = resolveHints(
        method,
        result,
        checkedHint(definition, "definition."),
        policy,
        legacy,
      );
      if (!hints) return { ...result };
      const { ttlMs: _ttl, cacheScope: _scope, ...bare } = result;
      const [ttlMs, cacheScope] = hints;
      return (cacheScope ? { ...bare, ttlMs, cacheScope } : bare) as typeof result;
    },
  };
}

function checkedHint({ ttlMs, cacheScope }: Hint, path: string): Hint {
  requireOption(
    ttlMs === undefined || (Number.isSafeInteger(ttlMs) && ttlMs >= 0),
    `${path}ttlMs must be a whole number of milliseconds, zero or more.`,
  );
  requireOption(
    cacheScope === undefined || cacheScope === "public" || cacheScope === "private",
    `${path}cacheScope must be "public" or "private".`,
  );
  return { ttlMs, cacheScope };
}
