//! The callers who want one key, and the flights that work for them.

use std::rc::Rc;

use super::body::Body;
use super::entry::Entry;
use super::generation::{Stamp, any_ended_since};
use super::request::Request;
use crate::engine::{CallId, Goal, Mode, TaskId};
use crate::rules::hash::{Hash, Id};
use crate::rules::owner::StoreKey;
use crate::rules::reason::Reason;
use crate::rules::time::{Mark, Millis};
use crate::rules::topic::Reach;
use crate::rules::walk::Walk;

pub type Key = Rc<[u8]>;

/// One caller, from its start to its answer.
pub struct Call {
    pub id: CallId,
    pub request: Request,
    pub mode: Mode,
    pub goal: Goal,
    /// When it started. The promise about invalidations counts from here.
    pub arrived: Mark,
    /// The sequence number at which it last entered its group.
    pub entered: u64,
    /// Why memory could not answer it.
    pub miss: Reason,
    /// Set once another's reply turned out to be for its sender alone.
    pub alone: bool,
    /// How much longer it may wait for the store.
    pub store_budget: Millis,
    /// How many walks it has been through without an answer.
    pub walks: u8,
    pub previous: Option<PreviousWalk>,
    /// Set while the host is about to send a fenced call, or to show the items of its list.
    pub held: Option<Held>,
    /// For a background refresh, the content that memory held when it began.
    pub known: Option<Id>,
}

impl Call {
    /// Moves on to the same request under another identity.
    pub fn follow(&mut self, request: Option<&Request>) {
        let Some(request) = request else { return };
        if let Some(obstacle) = request.identity.obstacle {
            (self.mode, self.miss) = (Mode::Bypass, obstacle);
        }
        self.request = request.clone();
    }

    /// Whether only its own fetch will do.
    pub fn is_exclusive(&self) -> bool {
        self.mode != Mode::Use || self.alone || self.goal == Goal::Peek
    }
}

/// The last complete walk that was not delivered.
#[derive(Clone, Copy)]
pub struct PreviousWalk {
    pub content: Hash,
    pub tainted: bool,
}

/// The catalog that a fenced call will be checked against.
pub struct Held {
    pub entry: Rc<Entry>,
    /// The sequence number at which the call got it, if it was walked for this call.
    pub walked: Option<u64>,
}

/// What a flight waits for.
pub enum Phase {
    /// The deletion of keys that this cache has invalidated, and the store may still hold.
    FlushingDeletes,
    /// The tokens of these topics alone, since memory only needs its entry confirmed.
    Rechecking(Vec<Stamp>),
    /// Every token, and records or else their etags.
    Probing { records: bool },
    /// Another tab that is fetching the same.
    Locking,
    /// The tokens that its reply will depend on.
    Claiming,
    /// The server.
    Fetching,
    /// The store's word that this reply is not already outdated.
    Confirming(Box<Candidate>),
}

/// A reply or a complete walk that is neither delivered nor kept yet.
pub struct Candidate {
    pub entry: Entry,
    pub later_pages: Vec<Body>,
    /// Set if the store shows that another cache has invalidated it.
    pub outdated: bool,
}

/// One attempt to get a result, from the store or else the server.
pub struct Flight {
    pub task: TaskId,
    /// The call that started it, and later the one that sent its latest request.
    pub leader: CallId,
    /// The first leader's, whose endpoint's settings apply. Calls of a group share only the key.
    pub request: Request,
    /// The request of the call that sent last.
    pub sender: Request,
    pub mode: Mode,
    pub is_peek: bool,
    pub phase: Phase,
    /// Calls that entered the group from the first sequence number to just before the second may
    /// take its answer.
    pub admits: (u64, u64),

    pub stamps: Vec<Stamp>,
    /// An invalidation with a greater sequence number outdates it.
    pub stamped: u64,
    /// How often it went back for newer tokens.
    pub restamps: u8,
    /// When its current store effect was issued, by the engine's clock and the real one.
    pub asked: (Mark, Millis),
    pub store_budget: Millis,
    /// Whether it should take the lock before fetching.
    pub wants_lock: bool,
    pub locked: bool,
    /// Why neither memory nor the store had the result.
    pub miss: Reason,
    /// Whether the store had a public record.
    pub saw_public: bool,
    /// For a peek, the record that the store says is the last catalog.
    pub pointer: Option<StoreKey>,

    /// When its first request was sent.
    pub sent: Option<Mark>,
    /// The connection of each reply so far, or `None` once two differ.
    pub connection: Option<u64>,
    pub walk: Option<Walk>,
    /// The list that memory held when the walk began.
    pub baseline: Option<Rc<Entry>>,
    pub pages: Vec<Body>,
    pub previous: Option<PreviousWalk>,
    /// Set if a sender's identity changed under it, to the same request under the new one. Only
    /// that endpoint may have its answer.
    pub drifted: Option<Request>,
    /// Whether the request is known to have been answered under that new identity.
    pub resent: bool,
    /// Whether a request sent later has been answered.
    pub superseded: bool,
}

impl Flight {
    /// Looks at who the sender's endpoint is now.
    pub fn note_drift(&mut self) {
        self.resent &= !self.sender.has_drifted();
        if self.drifted.is_some() || self.sender.has_drifted() {
            self.drifted = Some(self.sender.as_of_now());
        }
    }

    /// Whether it is unknown under which credential the server answered.
    pub fn has_crossed_credentials(&self) -> bool {
        self.drifted.is_some() && !self.resent
    }

    pub fn has_tokens(&self) -> bool {
        self.stamps.iter().all(|stamp| stamp.token.is_some())
    }

    /// The stamps that an entry of this reach depends on.
    pub fn stamps_within(&self, reach: Reach) -> Vec<Stamp> {
        self.stamps.iter().filter(|stamp| reach.depends_on(stamp.reach)).cloned().collect()
    }

    pub fn serves(&self, call: &Call) -> bool {
        let admitted =
            !call.is_exclusive() && (self.admits.0..self.admits.1).contains(&call.entered);
        (admitted || call.id == self.leader)
            && call.held.is_none()
            && self
                .drifted
                .as_ref()
                .is_none_or(|drifted| Rc::ptr_eq(&drifted.endpoint, &call.request.endpoint))
    }

    /// Whether something has happened since it was sent that a new caller must not miss.
    pub fn is_outdated(&self) -> bool {
        self.sent.is_some()
            && (self.superseded
                || self.drifted.is_some()
                || any_ended_since(&self.stamps, self.stamped))
    }

    /// Whether it is a catalog's, and `caller`'s client has fetched tools since it was sent.
    pub fn is_outrun_by(&self, caller: &Request) -> bool {
        let Request { endpoint, method, shape, .. } = caller;
        self.sent.is_some_and(|sent| endpoint.has_newer_tools(*method, *shape, sent))
    }
}

#[derive(Default)]
pub struct Group {
    /// In order of entry.
    pub calls: Vec<Call>,
    pub flights: Vec<Flight>,
    /// Counts flights started and pages received, so that a waiter can tell a stall from work.
    pub progress: u32,
    /// When `progress` last moved, by the real clock.
    pub progressed: Millis,
}

impl Group {
    pub fn advance(&mut self, real: Millis) {
        self.progress = self.progress.wrapping_add(1);
        self.progressed = real;
    }

    /// The call on whose behalf the flight acts: its leader, or else anyone who still wants it.
    pub fn sponsor(&self, flight: &Flight) -> Option<&Call> {
        let mut served = self.calls.iter().filter(|call| flight.serves(call));
        served.clone().find(|call| call.id == flight.leader).or_else(|| served.next())
    }

    /// Counts the store calls still under way against their sponsors, who may be about to move on.
    pub fn charge_sponsors(&mut self, real: Millis) {
        for flight in &self.flights {
            let is_asking = !matches!(flight.phase, Phase::Fetching | Phase::Locking);
            let sponsor = self.sponsor(flight).filter(|_| is_asking).map(|call| call.id);
            if let Some(call) = self.calls.iter_mut().find(|call| Some(call.id) == sponsor) {
                call.store_budget =
                    call.store_budget.min(flight.store_budget - (real - flight.asked.1));
            }
        }
    }

    /// Takes out the calls that `wanted` selects, in order.
    pub fn take_calls(&mut self, wanted: &mut dyn FnMut(&Call) -> bool) -> Vec<Call> {
        self.calls.extract_if(.., |call| wanted(call)).collect()
    }

    pub fn take_call(&mut self, id: CallId) -> Option<Call> {
        let position = self.calls.iter().position(|call| call.id == id)?;
        Some(self.calls.remove(position))
    }
}
