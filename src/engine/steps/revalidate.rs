//! Background refreshes: one at a time for each result, with a cool-off between them.

use crate::engine::state::entry::Entry;
use crate::engine::state::group::Call;
use crate::engine::{Effect, Engine, Goal, Mode};
use crate::rules::cool_off::Outcome;
use crate::rules::placement::Side;
use crate::rules::reason::Disposition;
use crate::rules::time::Millis;

/// A refresh that has made no progress for this long is given up. On Workers, it may have died
/// with its request.
const DEADLINE: Millis = 60_000.0;

impl Engine {
    pub(super) fn revalidate(&mut self, mut call: Call) {
        let key = call.request.group();
        let running = self.groups.get(&key).and_then(|group| {
            let other = group.calls.iter().find(|it| matches!(it.goal, Goal::Revalidate { .. }))?;
            Some((other.id, self.real - group.progressed >= DEADLINE))
        });
        if let Some((overdue, true)) = running {
            self.abort(overdue);
            self.emit(Effect::Revalidated { call: overdue, changed: false });
        }
        let cool_off = self.memory.doubts(&call.request.identity.owner).map(|it| it.cool_off(&key));
        if call.mode != Mode::Use
            || matches!(running, Some((_, false)))
            || cool_off.is_some_and(|cool_off| !cool_off.is_over(self.now))
        {
            return self.emit(Effect::Revalidated { call: call.id, changed: false });
        }
        let known = match call.goal {
            Goal::Revalidate { announced: true } => self.held_for(&call.request),
            // A stale hit is private, and the public entry may be another.
            _ => self.memory.get(call.request.place(Side::Private)),
        };
        call.known = known.and_then(|entry| entry.content());
        self.admit(call, true);
    }

    /// Ends a background refresh that got an answer, which has no `entry` if it could not be read.
    pub(super) fn revalidated(&mut self, call: &Call, how: Disposition, entry: Option<&Entry>) {
        let changed = entry.is_some_and(|entry| entry.content() != call.known);
        // A server that notifies on every list would otherwise keep this going for ever.
        let announced = call.goal == Goal::Revalidate { announced: true };
        match entry {
            None => self.cool_off(call, Outcome::Failed),
            Some(_) if how == Disposition::Hit && call.walks == 0 => {}
            Some(_) if changed || announced => self.cool_off(call, Outcome::Changed),
            Some(_) => self.cool_off(call, Outcome::Unchanged),
        }
        self.emit(Effect::Revalidated { call: call.id, changed });
    }

    pub(super) fn cool_off(&mut self, call: &Call, outcome: Outcome) {
        let (key, now) = (call.request.group(), self.now);
        if let Some(partition) = self.memory.open(&call.request.identity.owner) {
            let next = partition.doubts.cool_off(&key).after(outcome, now);
            partition.doubts.set_cool_off(key, next);
        }
    }
}
