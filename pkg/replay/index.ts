import { Run } from "./run.js";
import { readScripts } from "./script.js";
import type { Script, Trace } from "./types.js";

export { ScriptError } from "./script.js";
export type * from "./types.js";

/**
 * Runs a script, or an array of them, through the real cache on a scripted clock, server and store.
 * It gives one trace for each script, the same on every run. A mistake rejects with `ScriptError`.
 */
export async function replay(source: string | Script | readonly Script[]): Promise<Trace[]> {
  const traces: Trace[] = [];
  for (const { script, root } of readScripts(source))
    traces.push(await new Run(script, root).trace());
  return traces;
}
