import { once } from "node:events";
import { createServer } from "node:http";
import { extname } from "node:path";
import puppeteer from "puppeteer-core";
import { chromiumFlags, programPath } from "../../scripts/setup/programs.js";

export { bundle } from "./bundle.js";

/** @type {Record<string, string>} */
const CONTENT_TYPES = {
  ".css": "text/css",
  ".js": "text/javascript",
  ".json": "application/json",
  ".wasm": "application/wasm",
};

/**
 * Starts a headless browser with a new profile. The caller closes it.
 * @param {"chromium" | "firefox"} [name]
 * @param {import("puppeteer-core").LaunchOptions} [options]
 */
export function launchBrowser(name = "chromium", options = {}) {
  const executablePath = programPath(name);
  if (name === "firefox") {
    // Puppeteer's own Firefox profile already turns off updates and telemetry.
    return puppeteer.launch({ browser: "firefox", executablePath, ...options });
  }
  const args = [...chromiumFlags(), ...(options.args ?? [])];
  return puppeteer.launch({ executablePath, ...options, args });
}

/**
 * A page that runs one module script.
 * @param {string} script its URL
 */
export function pageWith(script) {
  return `<!doctype html><meta charset="utf-8"><script type="module" src="${script}"></script>`;
}

/**
 * Serves routes on a free loopback port. A route is a body, typed by its path's extension (HTML
 * if it has none), or a Node request handler. `/` is a blank page unless it is given.
 *
 *     const site = await serve({ "/": pageWith("/app.js"), "/app.js": await bundle(file) });
 *
 * @param {Record<string, string | Uint8Array | import("node:http").RequestListener>} routes
 * @param {{ headers?: Record<string, string> }} [options] `headers` go on every response
 */
export async function serve(routes, { headers = {} } = {}) {
  /** @type {Map<string, (typeof routes)[string]>} */
  const table = new Map(Object.entries({ "/": "<!doctype html>", ...routes }));
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url ?? "/", "http://localhost");
    const route = table.get(pathname);
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    if (typeof route === "function") return route(request, response);
    const type = CONTENT_TYPES[extname(pathname)] ?? "text/html; charset=utf-8";
    response.writeHead(route === undefined ? 404 : 200, { "content-type": type }).end(route);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return {
    url: `http://127.0.0.1:${port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
