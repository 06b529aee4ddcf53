#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { type Command, HELP, readCommand, wantsJson } from "./arguments.js";
import { inspect } from "./inspect.js";
import { CommandError, jsonLines, type Outcome, print } from "./output.js";
import { replayFile } from "./replay.js";

function perform(command: Command): Outcome | Promise<Outcome> {
  switch (command.name) {
    case "help":
      return { fine: true, json: { help: HELP }, lines: HELP.split("\n") };
    case "version": {
      const manifest = readFileSync(new URL("../../package.json", import.meta.url), "utf8");
      const { version } = JSON.parse(manifest);
      return { fine: true, json: { version }, lines: [version] };
    }
    case "inspect":
      return inspect(command);
    case "replay":
      return replayFile(command.file);
  }
}

const argv = process.argv.slice(2);

function messageOf(error: unknown): string {
  if (error instanceof CommandError) return error.message;
  if (error instanceof RangeError) return "The JSON is too large, or nested too deeply.";
  // Any other error's text is unvetted, and could hold a header's value.
  return `Stopped by an unexpected ${error instanceof Error ? error.name : typeof error}.`;
}

async function fail(error: unknown): Promise<never> {
  const message = messageOf(error);
  await print(process.stderr, [`mcp-cache: ${message}`]);
  if (wantsJson(argv)) await print(process.stdout, jsonLines({ error: message }));
  process.exit(2);
}

process.on("uncaughtException", fail);
// A reader that leaves early, such as `head`, is no fault.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  const { fine, json, lines } = await perform(readCommand(argv));
  await print(process.stdout, wantsJson(argv) ? jsonLines(json) : lines);
  // A server's own children may still hold its pipes open.
  process.exit(fine ? 0 : 1);
} catch (error) {
  await fail(error);
}
