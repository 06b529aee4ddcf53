import { explainReason, type Receipt } from "mcp-cache";
import type { ReactNode } from "react";
import type { Outcome } from "../model/snapshot.js";
import { duration } from "./format.js";

function verdict({ disposition, reason }: Receipt): [word: string, source: string, tone: string] {
  if (disposition === "hit") return ["hit", reason === "restored" ? "IndexedDB" : "memory", "good"];
  if (reason === "bypass" || reason === "refresh") return [reason, "server", "plain"];
  return ["miss", "server", "warn"];
}

/** Hit or miss, where the result came from, and the time taken. */
export function OutcomeBadge({ outcome }: { outcome: Outcome | undefined }): ReactNode {
  if (!outcome) return null;
  const [word, source, tone] = verdict(outcome.receipt);
  return (
    <span className="outcome" title={explainReason(outcome.receipt.reason)}>
      <span className={`badge ${tone}`}>{word}</span> {source} · {duration(outcome.ms)}
    </span>
  );
}
