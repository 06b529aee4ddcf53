//! Coalescing: who waits for which flight, and when another one starts.

use crate::engine::state::group::{Call, Flight, Group, Key, Phase};
use crate::engine::{CallId, Effect, Engine, Goal, Mode, TaskId};
use crate::rules::key::Shape;
use crate::rules::reason::{Disposition, Reason};
use crate::rules::topic;
use crate::rules::walk::Walk;

/// Each step looks at all the flights of its group, so past this many, a call that needs a fetch of
/// its own gets a group of its own too.
const MAX_FLIGHTS: usize = 8;

impl Engine {
    /// Answers a call from memory, or else finds it a flight. With `may_queue`, one that no flight
    /// serves waits for the outdated ones to end, so that a storm of signals costs two fetches.
    pub(super) fn admit(&mut self, mut call: Call, may_queue: bool) {
        if call.goal == Goal::Peek {
            if self.peek_memory(&mut call) {
                return;
            }
        } else if call.mode == Mode::Use {
            match self.find_for(&call) {
                Ok(found) if call.lacks_digest_of(&found.entry) => {
                    return self.ask_for_items(call, found);
                }
                Ok(found) => return self.answer_hit(call, found),
                Err(miss) => call.miss = miss,
            }
        }
        call.entered = self.mark().sequence;
        let mut key = call.request.group();
        let is_crowded = self.groups.get(&key).is_some_and(|it| it.flights.len() >= MAX_FLIGHTS);
        // A call that neither reads nor writes has a group to itself.
        if call.mode == Mode::Bypass
            || call.goal == Goal::Peek
            || (is_crowded && call.is_exclusive())
        {
            key = Key::from(&call.id.to_le_bytes()[..]);
        }
        let mut group = self.take_group(&key);
        let mut has_flight = false;
        for flight in &mut group.flights {
            let is_outrun = flight.is_outrun_by(&call.request);
            if is_outrun || flight.is_outdated() {
                flight.admits.1 = flight.admits.1.min(call.entered);
            }
            has_flight |= (may_queue && !is_outrun) || flight.serves(&call);
        }
        let can_wait = !call.is_exclusive()
            && has_flight
            && self.real - group.progressed < self.options.takeover;
        let id = call.id;
        self.group_of_call.insert(id, key.clone());
        group.calls.push(call);
        if can_wait {
            self.wait(id, &group);
            self.put_group(key, group);
        } else {
            self.launch(id, key, group);
        }
    }

    fn wait(&mut self, call: CallId, group: &Group) {
        let after_ms = (self.options.takeover - (self.real - group.progressed)).max(0.0);
        self.emit(Effect::Wait { call, after_ms, progress: group.progress });
    }

    pub(in crate::engine) fn take_over(&mut self, id: CallId, progress: u32) {
        let Some((key, mut group)) = self.take_group_of(id) else { return };
        let leads = group.flights.iter().any(|flight| flight.leader == id);
        match group.calls.iter().find(|call| call.id == id && call.held.is_none() && !leads) {
            Some(call) if group.progress == progress => {
                self.report_call(call, Disposition::Restarted, Reason::Takeover, None);
                group.charge_sponsors(self.real);
                return self.launch(id, key, group);
            }
            Some(_) => self.wait(id, &group),
            None => {}
        }
        self.put_group(key, group);
    }

    /// Starts a flight led by the group's call `id`.
    fn launch(&mut self, id: CallId, key: Key, mut group: Group) {
        let Some(call) = group.calls.iter().rfind(|call| call.id == id) else {
            return self.put_group(key, group);
        };
        let request = call.request.clone();
        let topics = topic::of_request(
            &request.subject(),
            &request.endpoint.namespace,
            &request.identity,
            self.grain(),
        );
        let started = self.mark();
        let flight = Flight {
            task: self.new_task(),
            leader: id,
            mode: call.mode,
            is_peek: call.goal == Goal::Peek,
            phase: Phase::FlushingDeletes,
            admits: (if call.is_exclusive() { call.entered } else { 0 }, u64::MAX),
            stamps: topics
                .into_iter()
                .map(|(key, reach)| self.generations.stamp(key, reach))
                .collect(),
            stamped: started.sequence,
            restamps: 0,
            asked: (started, self.real),
            store_budget: call.store_budget,
            // Where another flight is under way, it is most likely the one that holds the lock.
            wants_lock: self.options.locks && !call.is_exclusive() && group.flights.is_empty(),
            locked: false,
            miss: call.miss,
            saw_public: false,
            pointer: None,
            sent: None,
            connection: None,
            walk: Walk::new(request.method).filter(|_| request.shape == Shape::List),
            baseline: None,
            pages: Vec::new(),
            previous: call.previous,
            drifted: None,
            resent: false,
            superseded: false,
            sender: request.clone(),
            request,
        };
        group.advance(self.real);
        self.group_of_flight.insert(flight.task, key.clone());
        self.prepare(Turn { key, group, flight });
    }

    pub(in crate::engine) fn abort(&mut self, id: CallId) {
        let Some((key, mut group)) = self.take_group_of(id) else { return };
        if let Some(call) = group.take_call(id) {
            self.end_call(&call, Disposition::Rejected, Reason::Aborted, None);
        }
        self.regroup(key, group, Vec::new(), false);
    }

    /// Ends a flight, and starts over with the calls in `again`.
    pub(super) fn land(&mut self, Turn { key, group, flight }: Turn, again: Vec<Call>) {
        self.retire(&flight);
        self.regroup(key, group, again, true);
    }

    /// Drops the flights that nobody wants. If a flight has ended, those who waited for that start
    /// their own.
    fn regroup(&mut self, key: Key, mut group: Group, mut again: Vec<Call>, mut ended: bool) {
        let mut flights = std::mem::take(&mut group.flights);
        flights.retain(|flight| {
            let wanted = group.calls.iter().any(|call| flight.serves(call));
            if !wanted {
                self.cancel(flight);
                ended = true;
            }
            wanted
        });
        if ended {
            let stranded = &mut |call: &Call| {
                call.held.is_none() && !flights.iter().any(|flight| flight.serves(call))
            };
            again.append(&mut group.take_calls(stranded));
        }
        group.flights = flights;
        self.put_group(key, group);
        for call in again {
            self.admit(call, false);
        }
    }

    pub(super) fn cancel(&mut self, flight: &Flight) {
        if matches!(flight.phase, Phase::Fetching) {
            self.emit(Effect::Cancel { task: flight.task });
        }
        self.retire(flight);
    }

    fn retire(&mut self, flight: &Flight) {
        self.group_of_flight.remove(&flight.task);
        if flight.locked {
            self.emit(Effect::Unlock { task: flight.task });
        }
    }

    pub(super) fn take_group(&mut self, key: &Key) -> Group {
        self.groups.remove(key).unwrap_or_default()
    }

    pub(super) fn take_group_of(&mut self, call: CallId) -> Option<(Key, Group)> {
        let key = self.group_of_call.get(&call)?.clone();
        let group = self.take_group(&key);
        Some((key, group))
    }

    pub(super) fn put_group(&mut self, key: Key, group: Group) {
        if !group.calls.is_empty() || !group.flights.is_empty() {
            self.groups.insert(key, group);
        }
    }

    /// Takes out the flight that `task` belongs to, unless it was cancelled.
    pub(super) fn resume(&mut self, task: TaskId) -> Option<Turn> {
        let key = self.group_of_flight.get(&task)?.clone();
        let position =
            self.groups.get(&key)?.flights.iter().position(|flight| flight.task == task)?;
        let mut group = self.take_group(&key);
        let mut flight = group.flights.remove(position);
        group.charge_sponsors(self.real);
        if let Some(sponsor) = group.sponsor(&flight) {
            flight.store_budget = flight.store_budget.min(sponsor.store_budget);
        }
        Some(Turn { key, group, flight })
    }

    /// Puts a flight back to wait for `effect`, unless a change of identity has left it no caller.
    pub(super) fn suspend(
        &mut self,
        Turn { key, mut group, mut flight }: Turn,
        phase: Phase,
        effect: Effect,
    ) {
        if group.sponsor(&flight).is_none() {
            return self.land(Turn { key, group, flight }, Vec::new());
        }
        flight.phase = phase;
        group.flights.push(flight);
        self.put_group(key, group);
        self.emit(effect);
    }
}

/// A flight that is being moved on, with the rest of its group. It ends in [`Engine::suspend`] or
/// [`Engine::land`].
pub struct Turn {
    pub key: Key,
    pub group: Group,
    pub flight: Flight,
}

impl Turn {
    /// The call on whose behalf the next effect is done.
    pub fn sponsor(&self) -> CallId {
        self.group.sponsor(&self.flight).map_or(self.flight.leader, |call| call.id)
    }

    /// Takes out the calls that the flight's answer is for.
    pub fn take_served(&mut self) -> Vec<Call> {
        self.group.take_calls(&mut |call| self.flight.serves(call))
    }
}
