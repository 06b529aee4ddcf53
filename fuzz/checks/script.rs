//! Event scripts, as the native scenario runner reads them.

#[allow(dead_code, reason = "only the runner reads every field")]
#[path = "../../tests/scenarios/native/script.rs"]
mod parser;

use super::value_of;

pub fn check(input: &[u8]) {
    let Ok(scripts) = parser::parse(&String::from_utf8_lossy(input)) else { return };
    let steps = scripts.iter().flat_map(|script| &script.steps);
    for reply in steps.flat_map(|step| step.reply.iter().chain(&step.pages)) {
        let (value, compact) = (parser::value_of(reply), parser::compact(reply));
        if let Some(written) = value_of(reply.get().as_bytes()) {
            assert_eq!(value, written);
            assert!(value_of(compact.as_bytes()).is_some());
        }
    }
}
