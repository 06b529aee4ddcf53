//! Nothing is reused past its lifetime, and nothing reports more lifetime than it has left.

use mcp_cache::rules::protocol::Scope;

use super::Verdict;
use super::case::{self, Case};
use crate::simulator::history::{History, Reply, Ttl, Use};

pub fn check(history: &History) -> Verdict {
    case::each(history, |case| {
        if case.is_stale_display() {
            ensure!(case.pages().all(|page| page.answer.scope != Scope::NoStore), "it is no-store");
            return Ok(());
        }
        let left = left(case);
        ensure!(case.awaited() || left > 0.0, "its lifetime ended {} ms before", -left);
        if let Use::Delivered { ttl: Some(reported), .. } = case.serving.how {
            ensure!(reported <= left.max(0.0), "it reports {reported} ms left, not {left}");
        }
        Ok(())
    })
}

fn left(case: &Case) -> f64 {
    let first = case.first_page();
    if case.serving.at.wall < first.received.wall {
        return 0.0;
    }
    let by_pages =
        case.pages().map(|page| stated(case, page).min(case.options.max_ttl) - age(case, page));
    by_pages.fold(gap_ceiling(case) - age(case, first), f64::min)
}

fn stated(case: &Case, page: &Reply) -> f64 {
    match (page.answer.scope, page.answer.ttl) {
        (Scope::NoStore | Scope::Invalid, _) | (_, Ttl::Invalid) => 0.0,
        (_, Ttl::Absent) => case.settings.fallback_ttl,
        (_, Ttl::Millis(ttl)) => ttl as f64,
    }
}

/// Only the wall clock survives in a record, and no page is older than the first.
fn age(case: &Case, page: &Reply) -> f64 {
    let (now, then) = (case.serving.at, page.received);
    let wall = now.wall - then.wall.max(case.first_page().received.wall);
    (if case.body.restored { wall } else { wall.max(now.steady - then.steady) }) as f64
}

fn gap_ceiling(case: &Case) -> f64 {
    let is_datable = !(case.body.restored && case.history.clock_set_back);
    let lived_through = case.serving.gap_end.is_some_and(|end| case.request.sent.tick < end);
    case.settings.dropped_ttl.filter(|_| lived_through && is_datable).unwrap_or(f64::INFINITY)
}
