//! Requests to the server, and their failures.

use std::rc::Rc;

use super::join::Turn;
use crate::engine::state::group::Phase;
use crate::engine::{Effect, Engine, Mode, TaskId};
use crate::rules::key::public_key;
use crate::rules::reason::{Disposition, Reason};
use crate::rules::topic::Topic;

impl Engine {
    pub(super) fn send_first(&mut self, mut turn: Turn) {
        let sent = self.mark();
        let flight = &mut turn.flight;
        (flight.sent, flight.stamped, flight.superseded) = (Some(sent), sent.sequence, false);
        if flight.walk.is_some() && flight.mode != Mode::Bypass {
            flight.baseline = self.held_for(&flight.request).filter(|list| list.index().is_some());
        }
        self.send(turn, None);
    }

    pub(super) fn send(&mut self, mut turn: Turn, cursor: Option<String>) {
        let Some(sponsor) = turn.group.sponsor(&turn.flight) else {
            return self.land(turn, Vec::new());
        };
        turn.flight.leader = sponsor.id;
        // Its calls keep the old credential until it ends, as the group's other flights may serve them.
        if !turn.flight.resent {
            turn.flight.sender = sponsor.request.clone();
        }
        let baseline = turn
            .flight
            .baseline
            .as_ref()
            .filter(|list| list.items.is_some())
            .map(|list| list.body.id);
        let effect = Effect::Fetch { task: turn.flight.task, call: sponsor.id, cursor, baseline };
        self.suspend(turn, Phase::Fetching, effect);
    }

    pub(in crate::engine) fn sending(&mut self, task: TaskId) {
        let now = self.mark();
        let group = self.group_of_flight.get(&task).and_then(|key| self.groups.get_mut(key));
        if let Some(flight) =
            group.and_then(|group| group.flights.iter_mut().find(|flight| flight.task == task))
        {
            flight.note_drift();
            // It may have waited for a connection, and for the listener on that.
            if flight.pages.is_empty() {
                flight.sent = Some(now);
            }
        }
    }

    /// Makes the flight one of the new credential's, unless an earlier page was the old one's or
    /// another endpoint began it.
    pub(in crate::engine) fn resent(&mut self, task: TaskId) {
        let Some(Turn { key, mut group, mut flight }) = self.resume(task) else { return };
        flight.note_drift();
        if let Some(request) = flight.drifted.clone()
            // Its stamps are those that its first leader's settings need.
            && Rc::ptr_eq(&request.endpoint, &flight.request.endpoint)
            && flight.pages.is_empty()
            && request.identity.obstacle.is_none()
            && public_key(&request.key) == public_key(&flight.request.key)
        {
            let topic = Topic::Authority(&request.identity.authority.id);
            let token_key = topic.key(&request.identity.owner, self.grain());
            flight.stamps[0] = self.generations.stamp(token_key, flight.stamps[0].reach);
            (flight.sender, flight.request, flight.resent) = (request.clone(), request, true);
        }
        group.flights.push(flight);
        self.put_group(key, group);
    }

    /// Resumes a flight whose fetch has ended, and notes who its sender is now, and how connected.
    pub(super) fn resume_fetch(&mut self, task: TaskId) -> Option<Turn> {
        let mut turn = self.resume(task)?;
        let flight = &mut turn.flight;
        flight.note_drift();
        let connection = &flight.sender.endpoint.connection;
        connection.set(connection.get().or(Some(self.mark().sequence)));
        flight.connection =
            connection.get().filter(|&it| flight.pages.is_empty() || flight.connection == Some(it));
        Some(turn)
    }

    pub(in crate::engine) fn send_failed(
        &mut self,
        task: TaskId,
        code: Option<i32>,
        shareable: bool,
    ) {
        let Some(mut turn) = self.resume_fetch(task) else { return };
        let flight = &turn.flight;
        let mid_walk = !flight.pages.is_empty();
        if let Some(code) = code {
            let sender = &flight.sender;
            self.rpc_error(
                &sender.endpoint,
                &sender.identity,
                sender.method.name(),
                mid_walk || sender.has_cursor(),
                code,
            );
        }
        let restarts = mid_walk && code.is_some();
        self.counters.taints += u64::from(restarts);
        // A caller who has another flight to hope for does not fail with this one.
        let others = std::mem::take(&mut turn.group.flights);
        let failed = turn.group.take_calls(&mut |call| {
            flight.serves(call)
                && (call.id == flight.leader || !others.iter().any(|other| other.serves(call)))
        });
        turn.group.flights = others;
        let mut again = Vec::new();
        for mut call in failed {
            call.previous = None;
            let is_spared =
                !shareable && !Rc::ptr_eq(&call.request.endpoint, &flight.sender.endpoint);
            let drifted = flight.drifted.as_ref();
            if is_spared
                || (restarts && self.may_walk_again(&mut call, drifted, Reason::CursorRejected))
            {
                again.push(call);
            } else {
                self.end_call(&call, Disposition::Rejected, Reason::SendFailed, None);
                self.emit(Effect::Rethrow { call: call.id });
            }
        }
        self.land(turn, again);
    }
}
