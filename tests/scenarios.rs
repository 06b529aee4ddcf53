//! Runs the event scripts in `tests/scenarios/` on the native engine. `scenarios.test.js` runs the
//! same ones through the package, and `docs/replay.md` describes them.
#![cfg(not(target_arch = "wasm32"))]

#[path = "scenarios/native/books.rs"]
mod books;
#[path = "scenarios/native/expect.rs"]
mod expect;
#[path = "scenarios/native/host.rs"]
mod host;
#[path = "scenarios/native/run.rs"]
mod run;
#[path = "scenarios/native/script.rs"]
mod script;
#[path = "scenarios/native/store.rs"]
mod store;

use std::fs;

#[test]
fn every_scenario_holds() {
    let (mut count, mut failures) = (0, Vec::new());
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scenarios")).unwrap() {
        let path = file.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "json") {
            continue;
        }
        let file = path.file_name().unwrap().display();
        let scripts = script::parse(&fs::read_to_string(&path).unwrap())
            .unwrap_or_else(|mistake| panic!("{file}: {mistake}"));
        for script in &scripts {
            count += 1;
            // With nobody listening for receipts, hits take a path of their own.
            for receipts in [true, false] {
                let name = &script.name;
                failures
                    .extend(run::first_failure(script, receipts).map(|failure| {
                        format!("{file}, {name} (receipts: {receipts}): {failure}")
                    }));
            }
        }
    }
    assert!(count > 0, "no scenario was found");
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
