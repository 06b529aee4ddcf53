//! Time, and the queue of what is yet to happen.

use std::collections::BTreeMap;

use mcp_cache::rules::time::Instant;

use super::{Sabotage, World};
use crate::simulator::history::{Moment, Tick};

type Job = Box<dyn FnOnce(&mut World)>;

/// Far more jobs than any schedule needs.
const MAX_JOBS: usize = 100_000;

pub struct Clock {
    /// Timers go by this one, which stops during sleep.
    pub steady: i64,
    /// How far the wall clock is ahead of it.
    pub lead: i64,
    tick: Tick,
    /// Jobs that are due together run in random order.
    queue: BTreeMap<(i64, u64), Job>,
}

impl Clock {
    pub fn new() -> Self {
        Self { steady: 0, lead: 1_000_000, tick: 0, queue: BTreeMap::new() }
    }

    pub fn now(&mut self) -> Moment {
        self.tick += 1;
        Moment { tick: self.tick, steady: self.steady, wall: self.steady + self.lead }
    }
}

impl World {
    /// The time as engines are told it.
    pub fn instant(&self) -> Instant {
        let pace = if self.sabotages(Sabotage::SlowClock) { 0.5 } else { 1.0 };
        let Clock { steady, lead, .. } = self.clock;
        Instant { wall: (steady + lead) as f64 * pace, steady: steady as f64 * pace }
    }

    pub fn after(&mut self, delay: i64, job: impl FnOnce(&mut Self) + 'static) {
        self.clock.queue.insert((self.clock.steady + delay, self.rng.u64(..)), Box::new(job));
    }

    /// Runs `job` after a random delay of at most `longest`.
    pub fn within(&mut self, longest: i64, job: impl FnOnce(&mut Self) + 'static) {
        let delay = self.rng.i64(0..=longest);
        self.after(delay, job);
    }

    pub fn run_until_quiet(&mut self) {
        for _ in 0..MAX_JOBS {
            let Some(((due, _), job)) = self.clock.queue.pop_first() else { return };
            self.clock.steady = due;
            job(self);
        }
        self.history.endless = true;
        self.clock.queue.clear();
    }
}
