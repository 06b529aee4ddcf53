import type { McpCache } from "../cache.js";
import { type HeaderMap, withRole } from "./headers.js";
import { Recent } from "./recent.js";

const REMEMBERED = 1024;

/** The partition in which each credential and session was first seen, by their hashes. */
export class Owners {
  readonly #partitions = new Recent<string>(REMEMBERED);

  constructor(private readonly cache: McpCache) {}

  /** Takes what `headers` show for `partition`, unless some of it is another partition's. */
  claim(headers: HeaderMap, partition: string | undefined): boolean {
    if (partition === undefined) return true;
    const marks = [withRole(headers, "credential"), withRole(headers, "session")]
      .filter((shown) => shown.length > 0)
      .map((shown) => this.cache.derivePartition({ subject: JSON.stringify(shown) }));
    if (marks.some((mark) => (this.#partitions.get(mark) ?? partition) !== partition)) return false;
    for (const mark of marks) this.#partitions.set(mark, partition);
    return true;
  }
}
