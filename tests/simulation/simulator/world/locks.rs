//! Web Locks: first come, first served, with a deadline on the wait.

use mcp_cache::engine::{Event, TaskId};

use super::World;

/// One request for a lock. The first for each name holds it.
pub struct Ticket {
    pub tab: usize,
    pub task: TaskId,
    name: String,
    granted: bool,
}

impl World {
    pub fn lock(&mut self, tab: usize, task: TaskId, name: String, timeout: i64) {
        self.locks.push(Ticket { tab, task, name, granted: false });
        self.grant_locks();
        self.after(timeout, move |world| {
            world.drop_locks(|ticket| (ticket.tab, ticket.task) == (tab, task) && !ticket.granted);
        });
    }

    /// Releases locks, and ends the wait for those that were not granted.
    pub fn drop_locks(&mut self, chosen: impl Fn(&Ticket) -> bool) {
        let dropped: Vec<_> = self.locks.extract_if(.., |ticket| chosen(ticket)).collect();
        for ticket in dropped.iter().filter(|ticket| !ticket.granted) {
            self.report_lock(ticket.tab, ticket.task);
        }
        self.grant_locks();
    }

    fn grant_locks(&mut self) {
        for index in 0..self.locks.len() {
            let Ticket { tab, task, ref name, granted } = self.locks[index];
            if !granted && self.locks[..index].iter().all(|earlier| earlier.name != *name) {
                self.locks[index].granted = true;
                self.report_lock(tab, task);
            }
        }
    }

    fn report_lock(&mut self, tab: usize, task: TaskId) {
        self.within(2, move |world| world.step(tab, Event::Locked { task }));
    }

    pub fn locks_of(&self, tab: usize) -> usize {
        self.locks.iter().filter(|ticket| ticket.tab == tab).count()
    }
}
