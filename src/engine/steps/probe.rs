//! What a flight does with the store before it asks the server. Any store fault skips the rest.

use super::answer::Answer;
use super::chore::{Reading, strings};
use super::join::Turn;
use crate::engine::state::generation::any_ended_since;
use crate::engine::state::group::{Flight, Phase};
use crate::engine::state::request::Side;
use crate::engine::{Bytes, Effect, Engine, Goal, Mode, TaskId, TokenRow};
use crate::rules::hash::framed;
use crate::rules::owner::StoreKey;
use crate::rules::reason::Reason;
use crate::rules::time::Millis;
use crate::rules::topic::Token;

/// How much longer than its records a token lives. Losing it early costs a miss.
const TOKEN_MARGIN: Millis = 7.0 * 24.0 * 3_600_000.0;

/// How often signals may send a flight back for newer tokens before it fetches with what it has.
const MAX_RESTAMPS: u8 = 2;

impl Flight {
    /// The records that may hold its result.
    pub fn records(&self) -> Vec<(StoreKey, Side)> {
        let request = &self.request;
        if self.is_peek && request.endpoint.settings.keep_stale > 0.0 {
            return vec![(request.identity.last_catalog_record(), Side::Private)];
        }
        request.sides().iter().map(|&side| (request.record(side), side)).collect()
    }

    pub fn token_keys(&self) -> Vec<String> {
        self.stamps.iter().map(|stamp| String::from(&*stamp.generation.key)).collect()
    }

    pub fn set_tokens(&mut self, tokens: &[Option<Token>]) {
        for (index, stamp) in self.stamps.iter_mut().enumerate() {
            stamp.token = tokens.get(index).copied().flatten();
        }
    }

    /// Whether it has yet to look for a record.
    fn probes(&self) -> bool {
        self.mode == Mode::Use && self.restamps == 0
    }
}

impl Engine {
    pub(super) fn may_ask_store(&self, flight: &Flight) -> bool {
        self.options.store
            && flight.mode != Mode::Bypass
            && flight.patience > 0.0
            && !self.is_store_skipped()
            && !self.backlog.is_erasing(flight.request.identity.owner.prefix())
    }

    /// Notes that a flight starts to wait for the store, and gives for how long it may.
    pub(super) fn ask_store(&mut self, flight: &mut Flight) -> Millis {
        flight.asked = (self.mark(), self.real);
        flight.patience
    }

    /// Makes the store agree with this cache's invalidations, then reads it.
    pub(super) fn prepare(&mut self, mut turn: Turn) {
        if !self.may_ask_store(&turn.flight) {
            // An erasure that failed keeps lookups off the store, so none of theirs would revive it.
            if !self.is_store_skipped() {
                self.retry_debts();
            }
            return self.go_without_store(turn);
        }
        turn.flight.stamped = self.mark().sequence;
        let keys = strings(&self.debts_of(&turn.flight));
        if keys.is_empty() {
            return self.consult(turn);
        }
        let (task, call, timeout_ms) =
            (turn.flight.task, Some(turn.sponsor()), self.ask_store(&mut turn.flight));
        self.suspend(turn, Phase::Repaying, Effect::Delete { task, call, keys, timeout_ms });
    }

    fn debts_of(&self, flight: &Flight) -> Vec<StoreKey> {
        let tokens = flight.stamps.iter().map(|stamp| stamp.generation.key.clone());
        let records = flight.records().into_iter().map(|(key, _)| key);
        tokens.chain(records).filter(|key| self.backlog.owes(key)).collect()
    }

    fn consult(&mut self, turn: Turn) {
        if turn.flight.probes() {
            // Tokens do not show that another cache has stored a newer catalog, and a fence must know.
            let fenced =
                turn.group.calls.iter().any(|call| matches!(call.goal, Goal::Fence { .. }));
            let records = fenced || turn.flight.miss != Reason::Unconfirmed;
            self.probe(turn, records);
        } else {
            self.claim(turn);
        }
    }

    fn probe(&mut self, mut turn: Turn, records: bool) {
        if !self.may_ask_store(&turn.flight) {
            return self.go_without_store(turn);
        }
        let (call, flight) = (Some(turn.sponsor()), &mut turn.flight);
        let wanted = if records { flight.records() } else { Vec::new() };
        let effect = Effect::Read {
            task: flight.task,
            call,
            tokens: flight.token_keys(),
            records: wanted.iter().map(|(key, side)| flight.request.sealed(key, *side)).collect(),
            timeout_ms: self.ask_store(flight),
        };
        self.suspend(turn, Phase::Probing { records }, effect);
    }

    /// Moves a flight on after a store effect, which failed if there is no `reading`.
    pub(super) fn flight_heard_store(&mut self, mut turn: Turn, reading: Option<Reading>) {
        let flight = &mut turn.flight;
        flight.patience -= self.real - flight.asked.1;
        // Whoever waits on has spent this time too, and takes what is left to any later flight.
        for call in &mut turn.group.calls {
            if flight.serves(call) {
                call.patience = call.patience.min(flight.patience);
            }
        }
        match (std::mem::replace(&mut flight.phase, Phase::Repaying), reading) {
            (Phase::Confirming(candidate), reading) => self.confirmed(turn, *candidate, reading),
            (_, None) => self.go_without_store(turn),
            (Phase::Probing { records }, Some(reading)) => self.probed(turn, reading, records),
            (Phase::Claiming, Some(reading)) => {
                flight.set_tokens(&reading.tokens);
                self.send_if_current(turn);
            }
            (_, Some(_)) => {
                for key in self.debts_of(flight) {
                    self.backlog.resolve(&key, flight.asked.0.sequence, true);
                }
                self.consult(turn);
            }
        }
    }

    fn probed(&mut self, mut turn: Turn, reading: Reading, had_records: bool) {
        turn.flight.set_tokens(&reading.tokens);
        self.confirm_memory(&turn.flight);
        let restored = self.restore(&mut turn.flight, reading.records);
        if turn.flight.is_peek {
            return self.peek_concluded(turn);
        }
        // Each caller is judged by its own endpoint's terms. The flight goes on if its leader missed.
        let leader = turn.group.calls.iter().find(|call| call.id == turn.flight.leader);
        match leader.map(|leader| self.find_for(leader)) {
            Some(Err(Reason::Absent)) => {}
            Some(Err(miss)) => turn.flight.miss = miss,
            Some(Ok(_)) | None => return self.serve_from_memory(turn, restored),
        }
        if !had_records {
            self.probe(turn, true);
        } else if std::mem::take(&mut turn.flight.wants_lock) {
            turn.flight.locked = true;
            let name = String::from(&*turn.flight.request.record(Side::Private));
            let (task, call, timeout_ms) =
                (turn.flight.task, turn.sponsor(), self.options.takeover);
            self.suspend(turn, Phase::Locking, Effect::Lock { task, call, name, timeout_ms });
        } else if turn.flight.stamps.iter().all(|stamp| stamp.token.is_some()) {
            self.send_if_current(turn);
        } else {
            self.claim(turn);
        }
    }

    fn serve_from_memory(&mut self, mut turn: Turn, restored: bool) {
        let reason = if restored { Reason::Restored } else { Reason::Fresh };
        let mut again = Vec::new();
        for call in turn.take_served() {
            match self.find_for(&call) {
                Ok((entry, left)) => {
                    self.answer_in(&mut turn.group, call, Answer::hit(entry, left, reason))
                }
                Err(_) => again.push(call),
            }
        }
        self.land(turn, again);
    }

    /// The tab that held the lock may have stored the result, so look again.
    pub(in crate::engine) fn locked(&mut self, task: TaskId) {
        if let Some(turn) = self.resume(task) {
            self.prepare(turn);
        }
    }

    /// A token must be in the store before the request leaves, or an invalidation could miss it.
    fn claim(&mut self, mut turn: Turn) {
        if !self.may_ask_store(&turn.flight) {
            return self.go_without_store(turn);
        }
        let ttl_ms = TOKEN_MARGIN
            + 2.0
                * (self.options.max_ttl + turn.flight.request.endpoint.settings.keep_stale).ceil();
        let mut tokens = Vec::new();
        for key in turn.flight.token_keys() {
            let serial = self.mark().sequence.to_le_bytes();
            let value = framed("token", &[&self.seed, &serial])[..size_of::<Token>()].to_vec();
            tokens.push(TokenRow { key, value: Bytes(value), ttl_ms });
        }
        let (task, call, timeout_ms) =
            (turn.flight.task, turn.sponsor(), self.ask_store(&mut turn.flight));
        self.suspend(turn, Phase::Claiming, Effect::Claim { task, call, tokens, timeout_ms });
    }

    /// Tokens that a signal has just ended would make the reply look outdated when it is not.
    fn send_if_current(&mut self, mut turn: Turn) {
        let flight = &mut turn.flight;
        if !any_ended_since(&flight.stamps, flight.stamped) {
            self.send_first(turn);
        } else if flight.restamps < MAX_RESTAMPS {
            flight.restamps += 1;
            self.prepare(turn);
        } else {
            self.go_without_store(turn);
        }
    }

    fn go_without_store(&mut self, mut turn: Turn) {
        turn.flight.set_tokens(&[]);
        if turn.flight.is_peek { self.peek_concluded(turn) } else { self.send_first(turn) }
    }
}
