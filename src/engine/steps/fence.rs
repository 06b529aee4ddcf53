//! The fence: a tool call leaves only if the catalog is the one that it was planned against.

use std::rc::Rc;

use super::conclude::UNSTABLE;
use crate::engine::state::entry::Entry;
use crate::engine::state::generation::any_ended_since;
use crate::engine::state::group::{Call, Held};
use crate::engine::{BodyId, CallId, Effect, Endpoint, Engine, Goal, Mode};
use crate::rules::digest::{self, Diff};
use crate::rules::key::Shape;
use crate::rules::params::Given;
use crate::rules::protocol::Method;
use crate::rules::reason::{Disposition, Failure, Reason};
use crate::rules::time::Instant;

const CATALOG_CHANGED: Failure = Reason::CatalogChanged
    .because("The tools have changed since this call was planned, so it was not sent. Plan again with error.catalog.");
const UNKNOWN_TOOL: Failure = Reason::UnknownTool
    .because("The catalog has no tool of that name, or lists it twice with different definitions. Call one that it lists.");

impl Engine {
    /// The whole fence for a call that memory lets through: the catalog's body and the tool's
    /// position in it. After `None`, nothing has been counted and the host begins the call.
    pub fn fence_hit(
        &mut self,
        now: Instant,
        endpoint: &Endpoint,
        name: &str,
        plan: &str,
    ) -> Option<(BodyId, usize)> {
        let (entry, _) =
            self.find_quietly(now, endpoint, (Method::Tools, Shape::List, Given::Json(&[])), 0.0)?;
        let position = check(&entry, name, plan).ok()?;
        self.counters.hits += 1;
        Some((entry.body.id, position))
    }

    /// The last look before dispatch.
    pub(in crate::engine) fn proceed(&mut self, id: CallId) {
        let Some((key, mut group)) = self.take_group_of(id) else { return };
        let Some(mut call) = group.take_call(id) else { return self.put_group(key, group) };
        let drifted = call.request.has_drifted().then(|| call.request.as_of_now());
        let current = call
            .held
            .take()
            .filter(|_| drifted.is_none())
            .and_then(|held| self.current_catalog(&call, held));
        let (Some(entry), Goal::Fence { name, plan }) = (current, &call.goal) else {
            self.put_group(key, group);
            let reason =
                if drifted.is_some() { Reason::CredentialChanged } else { Reason::Outdated };
            return if self.may_walk_again(&mut call, drifted.as_ref(), reason) {
                self.admit(call, false)
            } else {
                self.reject(&call, UNSTABLE)
            };
        };
        match check(&entry, name, plan) {
            Ok(position) => {
                self.emit(Effect::Dispatch {
                    call: id,
                    body: entry.body.id,
                    position: position as u32,
                });
                call.held = Some(Held { entry, walked: None });
                group.calls.push(call);
            }
            Err(failure) => {
                let changed = failure == CATALOG_CHANGED;
                self.counters.digest_mismatches += u64::from(changed);
                self.end_call(&call, Disposition::Rejected, failure.code, Some(&entry));
                let (body, diff) =
                    (changed.then_some(entry.body.id), diff(&entry, plan).filter(|_| changed));
                self.emit(Effect::Reject { call: id, failure, body, diff });
            }
        }
        self.put_group(key, group);
    }

    /// A fresh and confirmed catalog, or else the one walked for this call if nothing came after it.
    fn current_catalog(&mut self, call: &Call, held: Held) -> Option<Rc<Entry>> {
        if call.mode == Mode::Use
            && let Ok((entry, _)) = self.find_for(call)
        {
            return Some(entry);
        }
        let request = &call.request;
        let replaced =
            request.sides().iter().filter_map(|&side| self.memory.get(request.place(side))).any(
                |other| {
                    other.stamped > held.entry.stamped
                        && other.index().map(|index| index.digest)
                            != held.entry.index().map(|index| index.digest)
                },
            );
        (!replaced && !any_ended_since(&held.entry.stamps, held.walked?)).then_some(held.entry)
    }

    pub(in crate::engine) fn validated(&mut self, id: CallId, refusal: Option<Reason>) {
        let Some((key, mut group)) = self.take_group_of(id) else { return };
        if let Some(call) = group.take_call(id)
            && let Some(held) = &call.held
        {
            let disposition =
                if refusal.is_some() { Disposition::Rejected } else { Disposition::Dispatched };
            self.end_call(
                &call,
                disposition,
                refusal.unwrap_or(Reason::PlanMatches),
                Some(&held.entry),
            );
        }
        self.put_group(key, group);
    }
}

/// The position of the tool to call.
fn check(entry: &Entry, name: &str, plan: &str) -> Result<usize, Failure> {
    let (Some(index), Some(plan)) = (entry.index(), digest::parse(plan)) else {
        return Err(CATALOG_CHANGED);
    };
    match index.tool(name.as_bytes()) {
        Some((position, hash)) if plan == index.digest || plan == *hash => Ok(position),
        None if index.knows(&plan) => Err(UNKNOWN_TOOL),
        _ => Err(CATALOG_CHANGED),
    }
}

fn diff(entry: &Entry, plan: &str) -> Option<Diff> {
    let plan = digest::parse(plan)?;
    let planned = entry.history.iter().find(|index| index.knows(&plan))?;
    Some(entry.index()?.diff_from(planned))
}
