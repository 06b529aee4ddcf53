import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Miniflare } from "miniflare";
import { root } from "../../scripts/lib/paths.js";
import { bundle } from "./bundle.js";

export const COMPATIBILITY_DATE = "2026-04-01";

/**
 * Miniflare's options for one worker (`name`, `bindings`, `durableObjects`, `serviceBindings`,
 * `outboundService`, ...), with the module to bundle as `entry`.
 * @typedef {Partial<import("miniflare").WorkerOptions> & { entry: Parameters<typeof bundle>[0] }} Worker
 */

/**
 * Starts workerd, with each worker in an isolate of its own. The first one answers
 * `dispatchFetch` and the URL that `ready` resolves to; `getWorker(name)` reaches the others. The
 * caller calls `dispose()`.
 *
 *     const store = { className: "McpCacheObject", scriptName: "a", useSQLite: true };
 *     const workerd = await startWorkerd([
 *       { name: "a", entry, durableObjects: { STORE: store } },
 *       { name: "b", entry, durableObjects: { STORE: store } },
 *     ]);
 *
 * @param {Worker | Worker[]} workers
 * @param {import("miniflare").SharedOptions} [shared] such as `durableObjectsPersist`
 */
export async function startWorkerd(workers, shared = {}) {
  const configured = await Promise.all(
    [workers].flat().map(async ({ entry, ...options }) => ({
      compatibilityDate: COMPATIBILITY_DATE,
      ...options,
      ...(await bundleWorker(entry)),
    })),
  );
  // With `cf` left on, Miniflare downloads sample request metadata from Cloudflare.
  const workerd = new Miniflare({ cf: false, port: 0, ...shared, workers: configured });
  await workerd.ready.catch(async (error) => {
    await workerd.dispose();
    throw error;
  });
  return workerd;
}

/**
 * Bundles as wrangler does: with its export conditions, and the wasm as a module beside the script.
 * @param {Worker["entry"]} entry
 */
export async function bundleWorker(entry) {
  /** @type {string | undefined} */
  let wasm;
  const contents = await bundle(entry, {
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
    plugins: [
      {
        name: "wasm-module",
        setup(build) {
          build.onResolve({ filter: /\.wasm$/ }, async ({ path, resolveDir, kind, pluginData }) => {
            if (pluginData) return undefined;
            wasm = (await build.resolve(path, { resolveDir, kind, pluginData: true })).path;
            return { path: "./core.wasm", external: true };
          });
        },
      },
    ],
  });
  /** @type {import("miniflare").ModuleDefinition[]} */
  const modules = [{ type: "ESModule", path: join(root, "worker.js"), contents }];
  if (wasm) {
    const path = join(root, "core.wasm");
    modules.push({ type: "CompiledWasm", path, contents: await readFile(wasm) });
  }
  return { modules, modulesRoot: root };
}
