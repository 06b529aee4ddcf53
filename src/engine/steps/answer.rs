//! The end of a call.

use std::rc::Rc;

use crate::engine::state::entry::Entry;
use crate::engine::state::group::{Call, Group, Held};
use crate::engine::{BodyId, Effect, Engine, Goal, Mode};
use crate::rules::reason::{Disposition, Failure, Reason};
use crate::rules::time::Millis;

/// A result for one call.
pub struct Answer {
    pub body: BodyId,
    /// Missing where the result could not be read.
    pub entry: Option<Rc<Entry>>,
    /// The lifetime to report, in place of the server's.
    pub left: Option<Millis>,
    pub disposition: Disposition,
    pub reason: Reason,
}

impl Answer {
    pub fn hit(entry: Rc<Entry>, left: Millis, reason: Reason) -> Self {
        Self {
            body: entry.body.id,
            entry: Some(entry),
            left: Some(left),
            disposition: Disposition::Hit,
            reason,
        }
    }

    pub fn unkept(body: BodyId, reason: Reason) -> Self {
        Self { body, entry: None, left: None, disposition: Disposition::NotStored, reason }
    }
}

impl Engine {
    /// Answers a call that is in no group.
    pub(super) fn answer_hit(
        &mut self,
        call: Call,
        entry: Rc<Entry>,
        left: Millis,
        reason: Reason,
    ) {
        let key = call.request.key.clone();
        let mut group = self.take_group(&key);
        self.group_of_call.insert(call.id, key.clone());
        self.answer_in(&mut group, call, Answer::hit(entry, left, reason));
        self.put_group(key, group);
    }

    /// Delivers a result. A fenced call goes back into `group`, where an erasure can still find it.
    pub(super) fn answer_in(&mut self, group: &mut Group, mut call: Call, answer: Answer) {
        let Answer { body, entry, left, mut disposition, mut reason } = answer;
        match (call.mode, disposition) {
            (Mode::Bypass, _) => (disposition, reason) = (Disposition::Passed, call.miss),
            (_, Disposition::Hit) => self.counters.hits += 1,
            _ => self.counters.miss(reason),
        }
        match entry {
            Some(entry) if call.goal != Goal::Deliver => {
                self.report_call(&call, disposition, reason, Some(&entry));
                let walked = (disposition != Disposition::Hit).then_some(self.sequence);
                call.held = Some(Held { entry, walked });
                self.emit(Effect::Ready { call: call.id });
                group.calls.push(call);
            }
            entry => {
                self.end_call(&call, disposition, reason, entry.as_deref());
                self.emit(Effect::Deliver {
                    call: call.id,
                    body,
                    ttl_ms: left.map(Millis::floor),
                    disposition,
                    reason,
                });
            }
        }
    }

    pub(super) fn reject(&mut self, call: &Call, failure: Failure) {
        self.end_call(call, Disposition::Rejected, failure.code, None);
        self.emit(Effect::Reject { call: call.id, failure, body: None, diff: None });
    }

    pub(super) fn end_call(
        &mut self,
        call: &Call,
        disposition: Disposition,
        reason: Reason,
        entry: Option<&Entry>,
    ) {
        self.group_of_call.remove(&call.id);
        self.report_call(call, disposition, reason, entry);
    }
}
