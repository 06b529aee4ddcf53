/** Starts the inspector and its demo server on loopback, and prints the URL. */
import { parseArgs } from "node:util";
import { startSite } from "./server/site.js";

const DEFAULT_PORT = 4680;

function chosenPort(): number | undefined {
  const { values } = parseArgs({ options: { port: { type: "string" } } });
  const text = values.port ?? (process.env.PORT || undefined);
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new Error(`The port must be a number from 0 to 65535, not ${JSON.stringify(text)}.`);
}

async function start(port: number | undefined): Promise<string> {
  try {
    return await startSite(port ?? DEFAULT_PORT);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    if (port === undefined) return startSite(0);
    throw new Error(`Port ${port} is in use. Choose another, or 0 for any free one.`);
  }
}

try {
  console.log(`The mcp-cache inspector is at ${await start(chosenPort())}`);
} catch (error) {
  console.error(`${(error as Error).message}\nUsage: npm start -- [--port PORT]`);
  process.exitCode = 2;
}
