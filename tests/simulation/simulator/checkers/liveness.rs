//! Every caller finishes exactly once, whoever else vanishes, and waits for the store no longer
//! than `storeTimeoutMs` in all. A store that recovers comes back into use.

use super::Verdict;
use crate::simulator::history::History;

pub fn check(history: &History) -> Verdict {
    ensure!(!history.endless, "the schedule never comes to rest");
    for (id, tab) in history.tabs.iter().enumerate() {
        ensure!(!tab.shuns_store, "tab {id} does not go back to a store that has recovered");
    }
    for (id, call) in history.calls.iter().enumerate() {
        ensure!(!call.stranded, "call {id} never finishes");
        ensure!(call.endings <= 1, "call {id} finishes {} times", call.endings);
        ensure!(!call.named_after_end, "an effect names call {id} after its end");
        let (waited, limit) = (call.store_wait, history.tabs[call.tab].options.store_timeout);
        ensure!(waited as f64 <= limit, "call {id} waits {waited} ms for the store, not {limit}");
    }
    Ok(())
}
