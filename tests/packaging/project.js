import { execFile } from "node:child_process";
import { cp, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { root } from "../../scripts/lib/paths.js";

/** What `app/job.js` reports where the package works. */
export const EXPECTED = {
  sent: ["tools/list", "tools/call"],
  hits: 1,
  misses: 1,
  store: "ready",
  tools: ["echo"],
  reply: { text: "hi" },
};

/** A user's project outside the checkout: a copy of `app/` with no dependencies yet. */
export class Project {
  static async create() {
    const project = new Project();
    project.folder = await realpath(await mkdtemp(join(tmpdir(), "mcp-cache-")));
    await cp(new URL("app", import.meta.url), project.folder, { recursive: true });
    await project.write("package.json", '{ "name": "app", "private": true, "type": "module" }');
    return project;
  }

  /** A project that has installed the tarball from `npm pack`. */
  static async withTarball() {
    const project = await Project.create();
    const packed = await project.run("npm", ["pack", root, "--ignore-scripts", "--silent"]);
    project.tarball = project.path(packed.trim());
    await project.install(project.tarball);
    return project;
  }

  install(spec) {
    return this.run("npm", ["install", spec, "--prefer-offline", "--no-audit", "--no-fund"]);
  }

  path(file) {
    return join(this.folder, file);
  }

  write(file, text) {
    return writeFile(this.path(file), text);
  }

  /** Resolves to what a program prints, and rejects with all its output if it fails. */
  async run(command, args, env = {}) {
    const options = { cwd: this.folder, env: { ...process.env, ...env } };
    try {
      return (await promisify(execFile)(command, args, options)).stdout;
    } catch (error) {
      throw new Error(`${error.message}\n${error.stdout}`);
    }
  }

  /** Runs a script in Node, and parses the JSON that it prints. */
  async node(script) {
    return JSON.parse(await this.run(process.execPath, [script]));
  }

  remove() {
    return rm(this.folder, { recursive: true, force: true });
  }
}

/** Opens one of the app's pages in a new profile, and gives the job's outcome or its error. */
export async function outcomeOf(browser, url) {
  const context = await browser.createBrowserContext();
  try {
    const page = await context.newPage();
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    await page.goto(url);
    const outcome = await page.evaluate(() =>
      globalThis.outcome?.catch(({ name, message }) => ({ error: name, message })),
    );
    return outcome ?? { error: "The page's script did not run", errors };
  } finally {
    await context.close();
  }
}
