export type Contender = () => unknown;

const ROUNDS = 11;
const WARM_UP_MS = 200;
/** Long enough that a browser's coarse timer costs about one percent. */
const BATCH_MS = 12;

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

/** Lets a new tab or process finish starting before the clock does. */
export function settle(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, 400));
}

async function batch(contender: Contender, calls: number): Promise<number> {
  const start = performance.now();
  for (let call = 0; call < calls; call++) await contender();
  return performance.now() - start;
}

/** Finding the size of a batch is also the warm-up. */
async function batchSize(contender: Contender): Promise<number> {
  let calls = 1;
  for (let spent = 0; spent < WARM_UP_MS; ) {
    const elapsed = await batch(contender, calls);
    if (elapsed < BATCH_MS) calls *= 2;
    spent += elapsed;
  }
  return calls;
}

/** The median microseconds that each contender takes for one awaited call, run in turn. */
export async function race<Name extends string>(
  contenders: Record<Name, Contender>,
): Promise<Record<Name, number>> {
  const lanes = [];
  for (const [name, run] of Object.entries<Contender>(contenders)) {
    lanes.push({ name, run, calls: await batchSize(run), times: [] as number[] });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { run, calls, times } of lanes)
      times.push((1000 * (await batch(run, calls))) / calls);
  }
  return Object.fromEntries(lanes.map(({ name, times }) => [name, median(times)])) as Record<
    Name,
    number
  >;
}
