/**
 * Breaks the real engine one line at a time, and expects the simulation's named checker to fire.
 * Every mutation goes into one copy behind a switch, so that there is only one build.
 */
import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readJson, root } from "./lib/paths.js";
import { Failure, main, run } from "./lib/process.js";
import { setUpRust } from "./setup/rust.js";

/**
 * @typedef {object} Mutant
 * @property {string} name
 * @property {string} checker
 * @property {string} file below src/
 * @property {string} find a Rust expression that stands once in that file
 * @property {string} replace
 */

const SCHEDULES = "100000";
const COPIED = ["Cargo.toml", "Cargo.lock", "src", "examples/simulate.rs", "tests/simulation"];
const SWITCH = `
fn mutant(name: &str) -> bool {
    static CHOSEN: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    CHOSEN.get_or_init(|| std::env::var("MUTANT").unwrap_or_default()) == name
}
`;

const copy = join(root, "target", "mutants");

/** @param {Mutant[]} mutants */
async function build(mutants) {
  for (const path of COPIED) {
    rmSync(join(copy, path), { recursive: true, force: true });
    cpSync(join(root, path), join(copy, path), { recursive: true });
  }
  appendFileSync(join(copy, "src", "lib.rs"), SWITCH);
  for (const { name, file, find, replace } of mutants) {
    const path = join(copy, "src", file);
    const parts = readFileSync(path, "utf8").split(find);
    if (parts.length !== 2) {
      throw new Failure(
        `"${name}" needs \`${find}\` once in src/${file}: update scripts/mutants.json`,
      );
    }
    const either = `(if crate::mutant(${JSON.stringify(name)}) { ${replace} } else { ${find} })`;
    writeFileSync(path, parts.join(either));
  }
  appendFileSync(join(copy, "Cargo.toml"), '\n[lints.rust.unused]\nlevel = "allow"\n');
  const where = ["--manifest-path", join(copy, "Cargo.toml"), "--target-dir", join(copy, "target")];
  await run("cargo", ["build", "--quiet", "--profile", "test", "--example", "simulate", ...where]);
}

/**
 * The checker's verdict on the first schedule that fails it, if one does.
 * @param {Mutant} mutant
 */
function verdictOn({ name, checker }) {
  const program = join(copy, "target", "debug", "examples", "simulate");
  const { stderr } = spawnSync(program, ["--checker", checker, "--count", SCHEDULES], {
    env: { ...process.env, MUTANT: name },
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  return /^seed \d+ fails .*/m.exec(stderr)?.[0];
}

await main(async () => {
  /** @type {Mutant[]} */
  const mutants = readJson("scripts/mutants.json");
  await setUpRust();
  await build(mutants);
  let survivors = 0;
  for (const mutant of mutants) {
    const verdict = verdictOn(mutant);
    if (!verdict) survivors++;
    console.log(`${mutant.name}\n  ${verdict ?? `SURVIVES the ${mutant.checker} checker`}`);
  }
  if (survivors > 0) throw new Failure(`${survivors} of ${mutants.length} mutants survive`);
  console.log(`All ${mutants.length} mutants were caught.`);
});
