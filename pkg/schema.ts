/** Validates tool arguments by interpreting the schema, so that it runs where `eval` may not. */
import {
  dereference,
  type OutputUnit,
  type Schema,
  type SchemaDraft,
  validate,
} from "@cfworker/json-schema";
import { copy, type Tree } from "./driver/tree.js";
import { McpCacheError } from "./errors.js";
import { isObject } from "./options.js";

type Validator = (value: unknown) => OutputUnit[];

const DIALECTS: Partial<Record<string, SchemaDraft>> = {
  "json-schema.org/draft-04/schema": "4",
  "json-schema.org/draft-06/schema": "7",
  "json-schema.org/draft-07/schema": "7",
  "json-schema.org/draft/2019-09/schema": "2019-09",
  "json-schema.org/draft/2020-12/schema": "2020-12",
};

/** Keyed by the frozen schema, so each goes away with its catalog. */
const validators = /* @__PURE__ */ new WeakMap<object, Validator>();

function unusable(problem: string, cause?: unknown): McpCacheError {
  const message = `The tool's inputSchema ${problem}, so the call was not sent. The server must be fixed; request("tools/call") sends without checks.`;
  return new McpCacheError("invalid-schema", message, { cause });
}

/** Drops what real servers send that means nothing here, so that it does not cost the tool. */
function tidy(schema: Tree): void {
  for (const [keyword, value] of Object.entries(schema)) {
    if (value === null && keyword !== "const") delete schema[keyword];
  }
  if (!Array.isArray(schema.required)) delete schema.required;
  // Another language's syntax. The server will check it.
  if (!compiles(String(schema.pattern))) delete schema.pattern;
  if (!Object.keys(schema.patternProperties ?? {}).every(compiles)) {
    for (const keyword of ["patternProperties", "additionalProperties", "unevaluatedProperties"])
      delete schema[keyword];
  }
}

function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

function compile(frozen: object): Validator {
  // The library writes to the schema that it is given.
  const { $schema, ...schema } = copy(frozen) as Schema;
  const draft =
    $schema == null ? "2020-12" : DIALECTS[String($schema).replace(/^https?:\/\/|#$/g, "")];
  if (!draft) throw unusable("declares an unknown dialect");
  const lookup = dereference(schema);
  for (const part of Object.values(lookup).filter(isObject)) {
    const targets = [part.__absolute_ref__, part.__absolute_dynamic_ref__];
    if (targets.some((target) => typeof target === "string" && !(target in lookup))) {
      throw unusable("has a $ref to something outside itself, which is never fetched");
    }
    tidy(part);
  }
  return (value) => validate(value, schema, { draft, formatAssertions: false }, lookup).errors;
}

/** Throws `invalid-arguments` or `invalid-schema`. `value` must be plain JSON. */
export function validateArguments(schema: unknown, value: unknown): void {
  if (schema === undefined || schema === null || schema === true) return;
  if (!isObject(schema)) throw unusable("is not an object");
  let errors: OutputUnit[];
  try {
    const validator = validators.get(schema) ?? compile(schema);
    validators.set(schema, validator);
    errors = validator(value);
  } catch (error) {
    throw error instanceof McpCacheError ? error : unusable("is not valid JSON Schema");
  }
  // A `false` subschema is reported at the caller's own key, which must stay out of the message.
  const cause = errors.findLast((error) => error.keyword !== "false") ?? errors[0];
  if (!cause) return;
  // Only these two kinds of text are sure to quote nothing of the arguments.
  const detail = cause.keyword === "required" || cause.keyword === "type" ? ` ${cause.error}` : "";
  const message = `The arguments break the tool's inputSchema at ${cause.keywordLocation}.${detail} Correct them and call again.`;
  throw new McpCacheError("invalid-arguments", message);
}
