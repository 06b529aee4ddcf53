//! What users, operators and bad luck do, at random.

use mcp_cache::engine::Event;

use super::World;
use crate::simulator::history::{Question, UNKEYABLE_CONTEXT, Who};
use crate::simulator::setup::Dice;

/// Something done to or through a port.
type Action = fn(&mut World, usize);

/// Each with its weight. A schedule uses the first, and about half of the others.
const ACTIONS: &[(usize, Action)] = &[
    (24, World::look_up),
    (8, World::call_tool),
    (3, World::peek),
    (3, World::leave),
    (1, World::vanish),
    (6, World::change_server),
    (1, World::change_quietly),
    (3, World::notify_at_random),
    (2, World::invalidate),
    (1, World::refuse_credential),
    (1, World::lose_token),
    (2, World::clear),
    (2, World::rotate),
    (5, World::change_identity),
    (3, World::change_listener),
    (2, World::reconnect),
    (1, World::upgrade_server),
    (1, World::get_status),
    (1, World::fail_tool),
    (1, World::fetch_tools),
    (1, World::crowd),
    (1, World::take_store_down),
    (2, World::jump_ahead),
    (1, World::set_clock_back),
    (2, World::damage_store),
    (2, |world, port| world.reload(world.ports[port].tab)),
    (1, |world, port| world.step(world.ports[port].tab, Event::Resumed)),
    (1, |world, port| world.step(world.ports[port].tab, Event::Flush)),
];

#[derive(Default)]
pub struct Users {
    deck: Vec<Action>,
    meddle_until: i64,
    /// They often stay with these, since most faults need several calls for one key.
    last_port: usize,
    pub last_question: Option<Question>,
}

impl World {
    pub fn plan_actions(&mut self) {
        for (index, &(weight, action)) in ACTIONS.iter().enumerate() {
            let emphasis = if index == 0 { 1 } else { self.rng.pick(&[0, 0, 0, 1, 1, 4]) };
            self.users.deck.extend(std::iter::repeat_n(action, weight * emphasis));
        }
        let mut due = 0;
        for _ in 0..self.setup.actions {
            let longest = self.rng.pick(&[0, 2, self.setup.pace, self.setup.pace]);
            due += self.rng.i64(0..=longest);
            self.after(due, Self::act);
        }
        self.users.meddle_until = due;
    }

    /// Acts just as the store or the server does, where races are, and few random times would fall.
    pub fn meddle(&mut self) {
        if self.may_meddle() && self.rng.percent(self.setup.meddling) {
            for _ in 0..self.rng.u8(1..=3) {
                self.within(self.setup.store_latency, Self::act);
            }
        }
    }

    /// While a port waits for a slow read, someone invalidates, and the port looks up again.
    pub fn overtake(&mut self, port: usize, wait: i64) {
        if self.may_meddle() && self.rng.bool() {
            self.within(wait / 4, |world| {
                let other = world.any_port();
                world.invalidate(other);
            });
            self.within(wait, move |world| {
                if world.is_in_use(world.ports[port].tab) {
                    world.look_up(port);
                }
            });
        }
    }

    fn may_meddle(&self) -> bool {
        self.clock.steady < self.users.meddle_until
            && self.history.calls.len() < 2 * self.setup.actions as usize
    }

    fn act(&mut self) {
        if !(self.rng.percent(30) && self.is_in_use(self.ports[self.users.last_port].tab)) {
            self.users.last_port = self.any_port();
        }
        self.rng.pick(&self.users.deck)(self, self.users.last_port);
    }

    pub fn any_port(&mut self) -> usize {
        loop {
            let port = self.rng.usize(..self.ports.len());
            if self.is_in_use(self.ports[port].tab) {
                return port;
            }
        }
    }

    /// One of the last few calls, which may still be waiting.
    fn recent_call(&mut self) -> Option<usize> {
        let id = self.callers.len().checked_sub(self.rng.usize(1..4))?;
        self.history.calls[id].lookup.is_some().then_some(id)
    }

    fn leave(&mut self, _: usize) {
        if let Some(id) = self.recent_call() {
            self.abort(id);
        }
    }

    fn vanish(&mut self, _: usize) {
        if let Some(id) = self.recent_call() {
            trace!(self, "call {id} vanishes");
            self.history.calls[id].vanished = true;
        }
    }

    /// Often changes it back soon, which a look before and after a fetch could miss.
    fn change_identity(&mut self, port: usize) {
        let Who { credential, context, .. } = self.ports[port].who;
        if self.rng.percent(70) {
            let other = if credential == 0 {
                self.rng.pick(&[1, 1, 2])
            } else {
                self.rng.pick(&[0, 0, 3 - credential])
            };
            self.set_identity(port, other, context);
        } else {
            let other = self.rng.pick(&[0, 0, 0, 1, 1, 1, UNKEYABLE_CONTEXT]);
            self.set_identity(port, credential, other);
        }
        if self.rng.bool() {
            self.within(2 * self.setup.network_latency, move |world| {
                world.set_identity(port, credential, context)
            });
        }
    }

    /// Its token is refused, and the next may be one that was refused before.
    fn lose_token(&mut self, port: usize) {
        let Who { credential, context, .. } = self.ports[port].who;
        self.refuse_credential(port);
        self.set_identity(port, (credential + 1) % 3, context);
        self.look_up(port);
    }

    pub fn set_identity(&mut self, port: usize, credential: u8, context: u8) {
        let who = Who { credential, context, ..self.ports[port].who };
        trace!(self, "port {port} is now {who:?}");
        self.ports[port].who = who;
        if !self.ports[port].per_call {
            let open = self.history.calls.iter_mut().filter(|call| call.endings == 0);
            for lookup in open.filter_map(|call| call.lookup.as_mut()) {
                lookup.identities.extend((lookup.port == port).then_some(who));
            }
        }
    }

    /// The machine sleeps, or its clock is set forward.
    fn jump_ahead(&mut self, _: usize) {
        let jump = self.rng.pick(&[10, 100, 1000, 10_000]);
        trace!(self, "the wall clock jumps {jump} ahead");
        self.clock.lead += jump;
    }

    fn set_clock_back(&mut self, _: usize) {
        // A host that gives its own clock answers for it.
        if !self.setup.own_clock {
            let jump = self.rng.pick(&[10, 100, 1000]);
            trace!(self, "the wall clock is set {jump} back");
            self.clock.lead -= jump;
            self.history.clock_set_back = true;
        }
    }

    fn take_store_down(&mut self, _: usize) {
        self.store.down_until = self.clock.steady + self.rng.pick(&[20, 200, 3000]);
        trace!(self, "the store is down until {}", self.store.down_until);
    }

    fn damage_store(&mut self, _: usize) {
        trace!(self, "a row is damaged");
        self.history.store_misbehaved = true;
        self.store.damage(&mut self.rng);
    }
}
