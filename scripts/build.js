import { build } from "./build/index.js";
import { main } from "./lib/process.js";

await main(build);
