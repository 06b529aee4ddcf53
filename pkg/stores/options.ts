import { requireOption } from "../errors.js";

/** The options of the stores that live on this device. */
export interface LocalStoreOptions {
  /** The most that the store holds, counting keys and overhead. Default: 64 MiB. */
  maxBytes?: number | undefined;
}

export function byteCap(store: string, options: LocalStoreOptions): number {
  requireOption(
    typeof options === "object" && options !== null,
    `${store}: options must be an object, such as { maxBytes }`,
  );
  const { maxBytes = 64 * 1024 * 1024 } = options;
  requireOption(
    Number.isSafeInteger(maxBytes) && maxBytes > 0,
    `${store}: maxBytes must be a whole number above zero`,
  );
  return maxBytes;
}
