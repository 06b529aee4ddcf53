//! `refresh` and `bypass` always fetch, `bypass` keeps nothing, and within one tab the request sent
//! later wins.

use mcp_cache::engine::Mode;
use mcp_cache::rules::reason::Disposition;

use super::Verdict;
use super::case::{self, Case};
use crate::simulator::history::{Call, History, Request, Serving, Use};

pub fn check(history: &History) -> Verdict {
    case::each(history, |case| {
        ensure!(
            case.lookup.mode == Mode::Use || case.call.began.tick < case.request.sent.tick,
            "that was requested before the call, which may not use the cache"
        );
        ensure!(
            case.request.call == case.serving.call || case.sender().mode != Mode::Bypass,
            "that was fetched in bypass mode"
        );
        // A write that fails or lands late can bring an older record back for a moment.
        if !history.store_misbehaved && !case.awaited() && !case.is_stale_display() {
            let newer = history.servings.iter().find(|earlier| replaced(case, earlier));
            ensure!(
                newer.is_none(),
                "body {} had replaced it",
                newer.map_or(0, |newer| newer.body)
            );
        }
        Ok(())
    })
}

/// Whether `earlier` brought a later reply to the same request, before this call began.
fn replaced(case: &Case, earlier: &Serving) -> bool {
    let history = case.history;
    let reply = &history.replies[history.bodies[earlier.body].pages[0]];
    let (old, new) = (case.request, &reply.request);
    let is_refresh =
        history.calls[earlier.call].lookup.as_ref().is_some_and(|own| own.mode == Mode::Refresh);
    let replaces = match earlier.how {
        // A miss that went without the store does not know of the record there.
        Use::Delivered { disposition: Disposition::Stored, .. } => {
            is_refresh || !case.options.store
        }
        Use::Delivered { disposition: Disposition::NotStored, ttl: None, .. } => {
            is_refresh && reply.answer.shareable
        }
        _ => false,
    };
    replaces
        && earlier.at.tick < case.call.began.tick
        && (new.writer, new.who, new.question) == (old.writer, old.who, old.question)
        && new.writer == case.lookup.port
        && old.ordered < new.ordered
        && old.sent.tick < new.sent.tick
        // The engine goes by when each first left, and dates a record by the wall clock.
        && !(old.resent_after.is_some() && new.resent_after.is_some())
        && !(case.body.restored && history.clock_set_back)
        && (history.has_room(new.tab) || !may_be_apart(history, old, new))
}

/// The engine keeps eight fetches of one result in order. Beyond that, and where a 401 has moved one
/// to another credential, only memory knows which came later.
fn may_be_apart(history: &History, old: &Request, new: &Request) -> bool {
    let asks_too = |call: &&Call| {
        call.tab == new.tab
            && call.began.tick < new.ordered
            && call.has_sent
            && call.lookup.as_ref().is_some_and(|it| it.question == new.question)
    };
    old.resent_after.or(new.resent_after).is_some()
        || history.calls.iter().filter(asks_too).count() > 8
}
