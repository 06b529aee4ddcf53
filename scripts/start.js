import { build } from "./build/index.js";
import { handOver, main } from "./lib/process.js";

await main(async () => {
  await build();
  await handOver("www/serve.ts");
});
