import { main, run, runPackage } from "./lib/process.js";
import { setUpDependencies } from "./setup/dependencies.js";
import { setUpRust, setUpRustLinters } from "./setup/rust.js";

await main(async () => {
  await setUpDependencies();
  await setUpRust();
  await setUpRustLinters();
  await run("cargo", ["fmt"]);
  await runPackage("@biomejs/biome", "biome", ["check", "--write", ...process.argv.slice(2)]);
});
