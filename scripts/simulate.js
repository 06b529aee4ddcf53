import { exitStatus, main } from "./lib/process.js";
import { setUpRust } from "./setup/rust.js";

await main(async () => {
  await setUpRust();
  const simulate = ["run", "--release", "--example", "simulate", "--"];
  process.exitCode = await exitStatus("cargo", [...simulate, ...process.argv.slice(2)]);
});
