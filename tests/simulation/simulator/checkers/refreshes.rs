//! A stale hit starts a refresh, which tells whether it found a change. Refreshes are bounded: one
//! runs at a time, and a pause follows each failure, and each notification from the third in a row.

use super::Verdict;
use crate::simulator::history::{Call, History, Lookup, Refresh, Refreshed, same_items};

const FIRST_PAUSE: f64 = 1000.0;
const LONGEST_PAUSE: f64 = 300_000.0;

pub fn check(history: &History) -> Verdict {
    (0..history.calls.len()).try_for_each(|id| follows_stale_hit(history, id))?;
    are_bounded(history)
}

fn follows_stale_hit(history: &History, id: usize) -> Verdict {
    let call = &history.calls[id];
    let Some(lookup @ Lookup { refresh: Some(Refresh::AfterStaleHit(Some(serving))), .. }) =
        &call.lookup
    else {
        return Ok(());
    };
    let hit = &history.servings[*serving];
    if !history.calls[hit.call].lookup.as_ref().is_some_and(|it| is_same_result(lookup, it)) {
        return Ok(());
    }
    let refreshes_it = |other: &Call| {
        other.tab == call.tab
            && other
                .lookup
                .as_ref()
                .is_some_and(|it| it.refresh.is_some() && it.question == lookup.question)
    };
    let found = history.bodies.iter().find(|body| {
        body.adopted.is_some()
            && !body.restored
            && history.replies[body.pages[0]].request.call == id
    });
    match (call.refreshed, found) {
        (Some((Refreshed::Declined, _)), _) => {
            ensure!(history.calls[..id].iter().any(refreshes_it), "refresh {id} never starts");
        }
        (Some((Refreshed::Answered { changed }, _)), Some(found)) if found.digest.is_some() => {
            let differs = !same_items(&found.items, &history.bodies[hit.body].items);
            // A cache that has evicted the stale list, or never hashed it, takes any other for a change.
            let digest = history.bodies[hit.body].digest.as_ref();
            let is_hashed = digest.is_some_and(|(_, at)| *at < call.began.tick);
            let has_lost_it = changed && !(is_hashed && history.has_room(call.tab));
            ensure!(changed == differs || has_lost_it, "refresh {id} reports a change: {changed}");
        }
        _ => {}
    }
    Ok(())
}

fn are_bounded(history: &History) -> Verdict {
    let refreshes: Vec<_> = (history.calls.iter().enumerate())
        .filter_map(|(id, call)| Some((id, call, call.lookup.as_ref()?)))
        .filter(|(_, call, lookup)| {
            lookup.refresh.is_some() && !matches!(call.refreshed, Some((Refreshed::Declined, _)))
        })
        .collect();
    for (index, &(id, call, lookup)) in refreshes.iter().enumerate() {
        let (mut failures, mut announced, mut pause) = (0, Vec::new(), None);
        let related = refreshes[..index].iter().filter(|(_, other, theirs)| {
            other.tab == call.tab && theirs.question == lookup.question
        });
        // One that has followed a change of credential may end after those that began later.
        let last_reset = (related.clone())
            .filter(|(_, _, theirs)| !is_same_result(lookup, theirs))
            .filter_map(|(_, other, _)| other.refreshed)
            .filter(|(how, at)| *how != Refreshed::Failed && at.tick < call.began.tick)
            .map(|(_, at)| at.tick)
            .max();
        for &(earlier, other, theirs) in related {
            let ended = other.refreshed.filter(|(_, at)| at.tick < call.began.tick);
            match ended {
                _ if !is_same_result(lookup, theirs) => {
                    // It may share the result all the same, and end the pause by finding no change.
                    if ended.is_none_or(|(how, _)| how != Refreshed::Failed) {
                        (failures, pause) = (0, None);
                        announced.clear();
                    }
                }
                Some((_, at)) if Some(at.tick) < last_reset => {}
                None => {
                    ensure!(
                        !(call.has_sent && other.has_sent),
                        "refreshes {earlier} and {id} overlap"
                    );
                }
                Some((Refreshed::Failed, at)) => {
                    pause = Some((at, (FIRST_PAUSE * 2_f64.powi(failures)).min(LONGEST_PAUSE)));
                    failures += 1;
                }
                Some((_, at)) if theirs.refresh == Some(Refresh::Announced) => {
                    announced.extend(other.has_sent.then_some(other));
                    pause = is_storm(history, &announced, call)
                        .then_some((at, FIRST_PAUSE))
                        .filter(|_| other.has_sent);
                }
                Some(_) => {
                    (failures, pause) = (0, None);
                    announced.clear();
                }
            }
        }
        if let Some((from, length)) = pause.filter(|_| history.remembers(call.tab)) {
            let waited = history.elapsed(from, call.began);
            ensure!(waited >= length, "refresh {id} starts after {waited} ms, not {length}");
        }
    }
    Ok(())
}

fn is_same_result(one: &Lookup, other: &Lookup) -> bool {
    one.port == other.port
        && one.identities.iter().chain(&other.identities).all(|who| *who == one.identities[0])
}

/// Whether three refreshes have followed notifications within the minute before `call`.
fn is_storm(history: &History, announced: &[&Call], call: &Call) -> bool {
    matches!(announced, [.., first, _, _] if history.elapsed(first.began, call.began) < 60_000.0)
}
