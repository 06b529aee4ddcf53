//! A reply is in. Is it still current, and who gets it?

use std::rc::Rc;

use super::answer::Answer;
use super::join::Turn;
use super::lookup::Need;
use super::probe::token_keys;
use super::store::Reading;
use crate::engine::Engine;
use crate::engine::state::generation::any_ended_since;
use crate::engine::state::group::{Call, Candidate, Flight, Phase, PreviousWalk};
use crate::engine::state::request::Request;
use crate::rules::freshness::Freshness;
use crate::rules::reason::{Disposition, Failure, Reason};

/// The most walks that one call goes through.
const MAX_WALKS: u8 = 3;

pub const UNSTABLE: Failure = Reason::CatalogUnstable
    .because("The list changed during each of three walks, so no whole version of it is known. Try again when the server has settled.");

impl Engine {
    /// Asks the store first if the request is too old to speak for a waiting caller, or for a walk.
    pub(super) fn confirm(&mut self, mut turn: Turn, candidate: Candidate) {
        let (sent, now) = (candidate.entry.sent, self.mark());
        let late = |call: &Call| {
            turn.flight.serves(call) && !self.is_confirmed(sent, call.arrived, call.need())
        };
        let long_walk = turn.flight.walk.is_some() && !self.is_confirmed(sent, now, Need::Any);
        // A resent request has every token but that of its new credential.
        let has_tokens = turn.flight.stamps[usize::from(turn.flight.resent)..]
            .iter()
            .all(|it| it.token.is_some());
        if !(has_tokens
            && self.may_ask_store(&turn.flight)
            && (turn.flight.resent || long_walk || turn.group.calls.iter().any(late)))
        {
            return self.conclude(turn, candidate);
        }
        let effect = if turn.flight.resent {
            self.claim_effect(&mut turn)
        } else {
            let tokens = token_keys(&turn.flight.stamps);
            self.read_effect(&mut turn, tokens, Vec::new(), Vec::new())
        };
        self.suspend(turn, Phase::Confirming(Box::new(candidate)), effect);
    }

    pub(super) fn confirmed(
        &mut self,
        mut turn: Turn,
        mut candidate: Candidate,
        reading: Option<Reading>,
    ) {
        if let Some(reading) = reading {
            let flight = &mut turn.flight;
            flight.set_tokens(&reading.tokens);
            if flight.resent {
                candidate.entry.stamps[0].token = flight.stamps[0].token;
            }
            candidate.outdated =
                !candidate.entry.stamps.iter().all(|stamp| stamp.matches(&flight.stamps));
            if !candidate.outdated {
                candidate.entry.confirmed.set(flight.asked.0);
            }
        }
        self.conclude(turn, candidate);
    }

    fn conclude(
        &mut self,
        mut turn: Turn,
        Candidate { mut entry, later_pages, outdated }: Candidate,
    ) {
        let taint = if turn.flight.has_crossed_credentials() {
            // Nobody knows whose tools these are, so no call may be checked against them.
            entry.connection = None;
            Some(Reason::CredentialChanged)
        } else {
            (outdated || any_ended_since(&entry.stamps, entry.stamped)).then_some(Reason::Outdated)
        };
        if let Some(index) = entry.index() {
            let walk = PreviousWalk { content: index.content, tainted: taint.is_some() };
            if !stands(&turn.flight, walk) {
                self.counters.taints += u64::from(walk.tainted);
                return self.walk_again(turn, walk, taint.unwrap_or(Reason::Unverified));
            }
        }
        let Flight { sender, request, .. } = &turn.flight;
        if request.is_catalog() && !turn.flight.is_outrun_by(sender) {
            sender.endpoint.is_behind.set(false);
        }
        self.adopt(request, &mut entry, &later_pages);
        let (entry, uncacheable) = self.publish(&mut turn, entry, taint);
        let mut again = Vec::new();
        for mut call in turn.take_served() {
            call.follow(turn.flight.drifted.as_ref());
            if !self.is_confirmed(entry.confirmed.get(), call.arrived, call.need()) {
                again.push(call);
                continue;
            }
            let flight = &turn.flight;
            let (disposition, reason) = match uncacheable {
                _ if call.id != flight.leader => (Disposition::Joined, Reason::Joined),
                Some(uncacheable) => (Disposition::NotStored, uncacheable),
                None => (Disposition::Stored, flight.miss),
            };
            let left = match uncacheable {
                // What a reply that is not kept here says of its lifetime must not keep it elsewhere.
                Some(Reason::Outdated | Reason::CredentialChanged | Reason::Superseded) => {
                    Some(0.0)
                }
                Some(_) if entry.lifetime.uncacheable.is_some() => None,
                _ => match self.freshness_for(&entry, &call.request) {
                    Freshness::Fresh { ttl, .. } => Some(ttl),
                    _ => Some(0.0),
                },
            };
            let answer = Answer {
                body: entry.body.id,
                entry: Some(Rc::clone(&entry)),
                left,
                disposition,
                reason,
            };
            self.answer_in(&mut turn.group, call, answer);
        }
        self.land(turn, again);
    }

    fn walk_again(&mut self, mut turn: Turn, walk: PreviousWalk, reason: Reason) {
        let mut again = Vec::new();
        for mut call in turn.take_served() {
            call.previous = Some(walk);
            if self.may_walk_again(&mut call, turn.flight.drifted.as_ref(), reason) {
                again.push(call);
            } else {
                self.reject(&call, UNSTABLE);
            }
        }
        self.land(turn, again);
    }

    /// Counts a wasted walk against a call, and readies it for another if it has one left.
    pub(super) fn may_walk_again(
        &mut self,
        call: &mut Call,
        drifted: Option<&Request>,
        reason: Reason,
    ) -> bool {
        call.walks += 1;
        if call.walks >= MAX_WALKS {
            return false;
        }
        self.report_call(call, Disposition::Restarted, reason, None);
        call.follow(drifted);
        true
    }
}

/// Whether a complete walk may be delivered.
fn stands(flight: &Flight, walk: PreviousWalk) -> bool {
    let agreeing = flight.previous.filter(|previous| previous.content == walk.content);
    if walk.tainted {
        // Some servers notify on every list.
        agreeing.is_some_and(|previous| previous.tainted)
    } else {
        agreeing.is_some() || !flight.request.endpoint.settings.verify
    }
}
