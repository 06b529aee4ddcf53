import type { Row } from "../row.js";
import { oddShapes, type Workload } from "../workloads.js";
import { fence } from "./fence.js";
import { fetchHits } from "./fetch.js";
import { lists } from "./lists.js";
import { reads } from "./reads.js";
import { scale } from "./scale.js";

/** The suites that run unchanged in Node and in a browser. */
export const SUITES = {
  lists,
  shapes: () => lists(oddShapes()),
  reads,
  fence,
  fetch: fetchHits,
  scale,
} satisfies Record<string, (catalogs: Workload[]) => Promise<Row[]>>;

export type SuiteName = keyof typeof SUITES;
