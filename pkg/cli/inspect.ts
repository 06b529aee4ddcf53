import { isObject } from "../options.js";
import type { Inspection, Target } from "./arguments.js";
import { Caller, type Subject } from "./caller.js";
import { Connection } from "./connection.js";
import { findingsOf, leaksOf, type Samples } from "./findings.js";
import { CommandError, type Outcome, type Quote, quoteHiding } from "./output.js";
import { linesOf, type Report, rowOf } from "./report.js";

const SUBJECTS: readonly Subject[] = [
  { method: "server/discover", isList: false },
  { method: "tools/list", isList: true },
  { method: "prompts/list", isList: true },
  { method: "resources/list", isList: true },
  { method: "resources/templates/list", isList: true },
];

/** How many of the listed resources are read. */
const READ_LIMIT = 10;

async function survey(
  caller: Caller,
  other: Caller | undefined,
  resources: readonly string[],
  quote: Quote,
): Promise<Report> {
  const results: Report["results"] = [];
  const findings: Report["findings"] = [];
  const examine = async (subject: Subject): Promise<Samples> => {
    const first = await caller.sample(subject, "refresh");
    const samples = { first, second: first && (await caller.sample(subject, "bypass")) };
    const leaks = other ? leaksOf(samples, await other.sample(subject, "bypass")) : [];
    const about = { method: subject.method, uri: subject.uri && quote(subject.uri) };
    results.push({ ...about, ...rowOf(samples, quote) });
    findings.push(...[...leaks, ...findingsOf(samples)].map((found) => ({ ...about, ...found })));
    return samples;
  };

  let listed: string[] = [];
  for (const subject of SUBJECTS) {
    const { first } = await examine(subject);
    if (subject.method !== "resources/list") continue;
    const uris = (first?.items ?? []).map((item) => isObject(item) && item.uri);
    listed = uris.filter((uri) => typeof uri === "string");
  }
  const chosen = new Set([...resources, ...listed.slice(0, READ_LIMIT)]);
  for (const uri of chosen) await examine({ method: "resources/read", isList: false, uri });
  if (chosen.size === 0) results.push({ method: "resources/read", status: "nothing-to-read" });

  const { connection } = caller;
  const { name = "unnamed", version = "" } = connection.getServerVersion() ?? {};
  const server = {
    name: quote(name),
    version: quote(version),
    protocolVersion: connection.getNegotiatedProtocolVersion() as string,
  };
  const unreadResources = listed.filter((uri) => !chosen.has(uri)).length;
  return { server, compared: other !== undefined, results, unreadResources, findings };
}

export async function inspect(inspection: Inspection): Promise<Outcome> {
  const quote = quoteHiding(inspection.secrets);
  const callerOf = (target: Target) =>
    new Caller(new Connection(target, inspection.timeoutMs, quote));
  const caller = callerOf(inspection.target);
  const other = inspection.other && callerOf(inspection.other);
  try {
    await caller.open();
    await other?.open().catch((error: CommandError) => {
      throw new CommandError(`With --compare-header: ${error.message}`);
    });
    const report = await survey(caller, other, inspection.resources, quote);
    return { fine: report.findings.length === 0, json: report, lines: linesOf(report) };
  } finally {
    await Promise.all([caller.connection.end(), other?.connection.end()]);
  }
}
