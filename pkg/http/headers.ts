/** The core's verdicts on header names, which every hit asks for again. */
import * as core from "../wasm/generated/core.js";

/** Clients choose the names, so there must be an end to them. */
const REMEMBERED_NAMES = 256;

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
