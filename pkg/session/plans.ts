import { decode } from "../bytes.js";
import { equals, type Tree } from "../driver/tree.js";
import { McpCacheError } from "../errors.js";
import { isObject } from "../options.js";
import { PlanEvent, PlanState, planAfter, toolDigest } from "../wasm/generated/core.js";

/** Tools, or the JSON of a `tools/list` result. It must never change afterwards. */
export type ToolList = readonly unknown[] | Uint8Array;

interface Plan {
  readonly tool: Tree;
  state: PlanState;
  digest?: string;
  /** Whether its list had the name twice, which the fence takes for an unknown tool. */
  isAmbiguous?: boolean;
}

/** How many lists may wait for a call, which bounds the memory that they hold. */
const UNREAD_LISTS = 8;

const parsed = /* @__PURE__ */ new WeakMap<Uint8Array, readonly unknown[]>();

function toolsOf(list: ToolList): readonly unknown[] {
  if (!(list instanceof Uint8Array)) return list;
  if (!parsed.has(list)) {
    const tools: unknown = JSON.parse(decode(list))?.tools;
    parsed.set(list, Array.isArray(tools) ? tools : []);
  }
  return parsed.get(list) ?? [];
}

/** The definition that one client was given for each tool name, which its calls are fenced on. */
export class Plans {
  onListed: (() => void) | undefined;
  readonly #plans = new Map<unknown, Plan>();
  /** Oldest first. Lists are read only when a call needs them, so that a hit pays nothing. */
  readonly #unread = new Set<ToolList>();
  #latest: ToolList | undefined;

  constructor(private readonly digestFields?: readonly string[] | undefined) {}

  /** Notes a list, or a page of one, that the client was given. */
  listed(list: ToolList): void {
    this.onListed?.();
    if (list === this.#latest) return;
    this.#latest = list;
    this.#unread.delete(list);
    if (this.#unread.add(list).size > UNREAD_LISTS) this.#read();
  }

  /**
   * Makes a call through `send`, which must fence it on `digest`. There is none for a name that the
   * client was never given. The first call after a name's definition changed is refused.
   *
   * Where the fence cannot walk a list that repeats a cursor, `relist` shows these plans its pages.
   */
  async call<T>(
    name: unknown,
    send: (digest: string | undefined, tool?: Tree) => Promise<T>,
    relist?: () => unknown,
  ): Promise<T> {
    this.#read();
    const plan = this.#plans.get(name);
    if (!plan) return send(undefined);
    const wasReplaced = plan.state === PlanState.Replaced;
    plan.state = planAfter(plan.state, PlanEvent.Called);
    if (wasReplaced) throw refusal();
    try {
      return await send(this.#digest(plan), plan.tool);
    } catch (error) {
      if (!(error instanceof McpCacheError)) throw error;
      if (error.code === "unknown-tool" && plan.isAmbiguous) return send(undefined);
      if (error.code === "cursor-loop" && relist) {
        await relist();
        return this.call(name, () => send(undefined));
      }
      if (error.code !== "catalog-changed") throw error;
      plan.state = planAfter(plan.state, PlanEvent.Refused);
      throw refusal(error);
    }
  }

  /** Plans that start as these are now, and then go their own way. */
  copy(): Plans {
    const copy = new Plans(this.digestFields);
    for (const [name, plan] of this.#plans) copy.#plans.set(name, { ...plan });
    for (const list of this.#unread) copy.listed(list);
    return copy;
  }

  forget(): void {
    this.#plans.clear();
    this.#unread.clear();
    this.#latest = undefined;
  }

  #read(): void {
    for (const list of this.#unread) {
      // Of two definitions under one name, clients keep the last.
      const byName = new Map<unknown, [tool: Tree, isAmbiguous: boolean]>();
      for (const tool of toolsOf(list).filter(isObject))
        byName.set(tool.name, [tool, byName.has(tool.name)]);
      for (const [name, [tool, isAmbiguous]] of byName)
        this.#given(name, tool).isAmbiguous = isAmbiguous;
    }
    this.#unread.clear();
  }

  #given(name: unknown, tool: Tree): Plan {
    const old = this.#plans.get(name);
    if (old && (old.tool === tool || equals(old.tool, tool))) return old;
    const plan: Plan = { tool, state: PlanState.Given };
    if (old && this.#digest(old) === this.#digest(plan)) return old;
    if (old) plan.state = planAfter(old.state, PlanEvent.Redefined);
    this.#plans.set(name, plan);
    return plan;
  }

  #digest(plan: Plan): string {
    plan.digest ??= toolDigest(JSON.stringify(plan.tool), this.digestFields);
    return plan.digest;
  }
}

function refusal(fenced?: McpCacheError): McpCacheError {
  return new McpCacheError(
    "catalog-changed",
    "This tool has changed since it was listed, so the call was not sent. List the tools again, and plan the call anew.",
    { catalog: fenced?.catalog, diff: fenced?.diff },
  );
}
