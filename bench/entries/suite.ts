/** Runs one suite in a process of its own: the catalogs come on standard input, the rows go out. */
import { json } from "node:stream/consumers";
import { SUITES, type SuiteName } from "../suites/index.js";
import type { Workload } from "../workloads.js";

const rows = await SUITES[process.argv[2] as SuiteName]((await json(process.stdin)) as Workload[]);
process.stdout.write(JSON.stringify(rows));
