import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { after, before } from "node:test";
import { root } from "../../scripts/lib/paths.js";
import { launchBrowser } from "../support/browser.js";
import { until } from "../support/until.js";

/** Runs what `npm start` runs once the build is done, until it prints its URL or exits. */
export async function startInspector(args = ["--port", "0"], env = {}) {
  const child = spawn(process.execPath, ["--import", "tsx", "www/serve.ts", ...args], {
    cwd: root,
    env: { ...process.env, PORT: "", ...env },
  });
  const closed = once(child, "close");
  let errors = "";
  child.stderr.on("data", (chunk) => {
    errors += chunk;
  });
  const [printed] = await Promise.race([once(child.stdout, "data"), closed]);
  return {
    url: /http:\S+/.exec(printed)?.[0],
    status: child.exitCode,
    errors,
    close() {
      child.kill();
      return closed;
    },
  };
}

/** The inspector's page, driven as a user would drive it. */
export class Inspector {
  /** The MCP methods that the page has sent. */
  sent = [];
  /** Uncaught errors and violations of the page's CSP. */
  faults = [];

  constructor(page) {
    this.page = page;
    page.on("request", (request) => {
      const isMcp = request.method() === "POST" && request.url().endsWith("/mcp");
      if (isMcp) this.sent.push(request.headers()["mcp-method"] ?? "legacy");
    });
    page.on("pageerror", (error) => this.faults.push(error.message));
  }

  static async open(context, url) {
    const inspector = new Inspector(await context.newPage());
    await inspector.page.evaluateOnNewDocument(() => {
      addEventListener("securitypolicyviolation", (event) =>
        reportError(new Error(event.violatedDirective)),
      );
    });
    await inspector.page.goto(url);
    await inspector.idle();
    return inspector;
  }

  idle() {
    return this.page.waitForSelector('main[data-busy="false"]');
  }

  click(label) {
    return this.page.click(`::-p-xpath(//button[.="${label}" or @aria-label="${label}"])`);
  }

  /** Presses the button with this label, and resolves to the MCP methods that this sent. */
  async press(label) {
    const before = this.sent.length;
    await this.click(label);
    await this.idle();
    return this.sent.slice(before);
  }

  texts(selector) {
    return this.page.$$eval(selector, (nodes) => nodes.map((node) => node.textContent));
  }

  async text(selector) {
    return (await this.texts(selector)).join("\n");
  }

  /** Waits until the text at `selector` matches. */
  shows(selector, pattern) {
    return until(async () => pattern.test(await this.text(selector))).catch(async () => {
      throw new Error(`${selector} shows "${await this.text(selector)}", not ${pattern}`);
    });
  }

  state() {
    return this.text(".node.lit");
  }

  tools() {
    return this.texts("#tools summary code");
  }

  /** Where the tools, the resources and each read came from, such as "hit memory". */
  async outcomes() {
    return (await this.texts(".outcome")).map((text) => text.split(" · ")[0]);
  }
}

/**
 * Gives the enclosing suite a site and a browser. The function that it returns opens the page in a
 * new profile, and fails the test if the page throws or breaks its CSP.
 */
export function useInspector() {
  let site;
  let browser;
  before(async () => {
    site = await startInspector();
    browser = await launchBrowser();
  });
  after(() => Promise.all([browser?.close(), site.close()]));
  return async (t) => {
    const context = await browser.createBrowserContext();
    const inspector = await Inspector.open(context, site.url);
    t.after(async () => {
      await context.close();
      assert.deepEqual(inspector.faults, []);
    });
    return inspector;
  };
}
