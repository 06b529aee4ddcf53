//! The books balance: memory is counted right and stays within its limits, every lock is released,
//! and every body is released exactly once and never named afterwards.

use super::Verdict;
use crate::simulator::history::History;

pub fn check(history: &History) -> Verdict {
    for (id, body) in history.bodies.iter().enumerate() {
        let is_lost = history.tabs[body.tab].crashed && body.releases == 0;
        ensure!(body.releases == 1 || is_lost, "body {id} is released {} times", body.releases);
        ensure!(!body.named_after_release, "body {id} is named after its release");
    }
    for (id, tab) in history.tabs.iter().enumerate() {
        ensure!(tab.miscount.is_none(), "in tab {id}, {}", tab.miscount.unwrap_or_default());
        ensure!(tab.locks_left == 0, "tab {id} never releases a lock");
    }
    Ok(())
}
