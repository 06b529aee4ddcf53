//! A `clear` or `rotate` ends the calls in flight, and earlier work leaves no row behind.

use super::{Verdict, case};
use crate::simulator::history::{History, Origin, Signal, Target};

pub fn check(history: &History) -> Verdict {
    let erasures = history.signals.iter().enumerate();
    for (id, erasure) in erasures.filter(|(_, signal)| signal.target == Target::Erasure) {
        case::each(history, |case| {
            let who = case.lookup.identities[0];
            let during = case.call.began.tick..case.serving.at.tick;
            ensure!(
                !covers(erasure, who.namespace, Some(who.partition))
                    || !case.learned(erasure).is_some_and(|learned| during.contains(&learned)),
                "signal {id} erased its partition while it was in flight"
            );
            Ok(())
        })?;
        for row in &history.rows_left {
            ensure!(!must_be_gone(history, erasure, row), "signal {id} left a row behind: {row:?}");
        }
    }
    Ok(())
}

fn covers(erasure: &Signal, namespace: u8, partition: Option<u8>) -> bool {
    erasure.namespace.is_none_or(|erased| erased == namespace)
        && (erasure.partition.is_none() || erasure.partition == partition)
}

fn must_be_gone(history: &History, erasure: &Signal, row: &Origin) -> bool {
    // A writer removes its own orphan, unless it crashes first. A token holds nothing, and only the
    // erasing tab can wait for one that is on its way.
    let is_removable = if row.is_record {
        !history.tabs[row.tab].crashed
    } else {
        row.tab == erasure.known[0].0 && !row.late
    };
    erasure.resolved.is_some()
        && covers(erasure, row.namespace, row.partition)
        && row.began < erasure.raised
        && is_removable
}
