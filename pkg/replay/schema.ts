/** The shape of a script. The cache itself judges the values of its options. */
import type { Schema } from "@cfworker/json-schema";
import { ENDPOINT_SETTINGS } from "../options.js";
import type { Step } from "./types.js";

/** About three years, which keeps a clock that is set back well above zero. */
const LONGEST_MOVE = 1e11;

/** A new one each time, as the validator writes to it. */
export function scriptSchema(): Schema {
  const any: Schema = {};
  const text: Schema = { type: "string", minLength: 1 };
  const yes: Schema = { const: true };
  const flag: Schema = { type: "boolean" };
  const anyOf = (names: readonly string[]) => Object.fromEntries(names.map((name) => [name, any]));
  const whole = (minimum: number, maximum?: number): Schema => ({
    type: "integer",
    minimum,
    maximum,
  });
  const only = (properties: Record<string, Schema>, required: string[] = []): Schema => ({
    type: "object",
    properties,
    required,
    propertyNames: { enum: Object.keys(properties) },
  });
  const countOrList: Schema = { type: ["integer", "array"] };
  const expected = only({
    sent: countOrList,
    cancelled: countOrList,
    decisions: countOrList,
    receipts: countOrList,
    ended: countOrList,
    result: any,
    error: { type: ["integer", "string"] },
    state: { enum: ["empty", "fetching", "fresh", "stale", "invalidated"] },
    stats: { type: "object" },
  });
  const step = only({
    request: text,
    list: text,
    catalog: yes,
    callTool: { type: "object", properties: { name: { type: "string" } }, required: ["name"] },
    peek: yes,
    abort: text,
    notify: text,
    listener: { enum: ["requested", "acknowledged", "healthy", "dropped", "retrying"] },
    credential: { type: ["string", "null"] },
    rotate: { type: ["string", "null"], minLength: 1 },
    clear: only({ namespace: text, partition: text }),
    invalidate: only({ namespace: text, method: text, uri: text }, ["namespace"]),
    reload: yes,
    store: { enum: ["up", "down"] },
    advance: whole(0, LONGEST_MOVE),
    shiftWall: whole(-LONGEST_MOVE, LONGEST_MOVE),
    by: text,
    as: text,
    params: { type: "object" },
    mode: { enum: ["use", "refresh", "bypass"] },
    plan: text,
    perTool: flag,
    repeat: whole(1, 10_000),
    reply: any,
    pages: { type: "array", minItems: 1 },
    fail: { type: ["integer", "string"] },
    to: whole(1),
    expect: { ...expected, type: ["string", "object"] },
    note: any,
  } satisfies Record<keyof Step, Schema>);
  const sizes = ["maxTtlMs", "maxBytes", "maxPartitions", "limits"];
  const waits = ["recheckMs", "storeTimeoutMs", "takeoverMs"];
  return only(
    {
      name: { type: "string" },
      note: any,
      options: only({ store: flag, receipts: flag, ...anyOf([...sizes, ...waits, "salt"]) }),
      endpoints: {
        type: "object",
        minProperties: 1,
        // JavaScript would move a name that is a number to the front, and so change the default.
        propertyNames: { pattern: "^\\D" },
        additionalProperties: only({
          ...anyOf(ENDPOINT_SETTINGS),
          cache: text,
          credential: { type: ["string", "null"] },
        }),
      },
      steps: { type: "array", items: step },
    },
    ["steps"],
  );
}
