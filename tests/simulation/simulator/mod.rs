//! Real engines in a fake world, all from one seed. `world` runs a schedule and keeps its
//! `history`, which the `checkers` then judge.

pub mod checkers;
pub mod history;
mod setup;
mod world;

use checkers::Checker;
pub use world::Sabotage;
use world::World;

/// One schedule.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub seed: u64,
    pub sabotage: Option<Sabotage>,
}

impl Schedule {
    pub fn run(self) -> history::History {
        World::new(self, false).run().0
    }

    /// Runs it, and gives a line for each thing that happened.
    pub fn trace(self) -> String {
        World::new(self, true).run().1
    }

    /// The trace and the verdict, if a checker finds fault with this schedule's `history`.
    pub fn judge(self, history: &history::History, checkers: &[Checker]) -> Result<(), String> {
        checkers.iter().try_for_each(|Checker { name, check }| {
            check(history).map_err(|fault| {
                let (trace, seed) = (self.trace(), self.seed);
                format!("{trace}\nseed {seed} fails the {name} checker: {fault}")
            })
        })
    }
}
