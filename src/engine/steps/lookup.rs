//! The one rule for what memory may serve. Its `inline` attributes take a tenth off a hit.

use std::rc::Rc;

use crate::engine::state::entry::Entry;
use crate::engine::state::group::Call;
use crate::engine::state::memory::Slot;
use crate::engine::state::request::Request;
use crate::engine::{BodyId, Endpoint, Engine, Goal};
use crate::rules::freshness::{Circumstances, Freshness};
use crate::rules::key::{Identity, Shape, public_key};
use crate::rules::params::{Given, Params};
use crate::rules::protocol::Method;
use crate::rules::reason::Reason;
use crate::rules::time::{Instant, Mark, Millis};

/// A result that memory may serve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The body.
    pub body: BodyId,
    /// The lifetime left, in whole milliseconds.
    pub ttl: Millis,
}

/// The least that a call accepts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// A stale result, if the endpoint allows one.
    Any,
    Fresh,
    /// What a tool call may be checked against.
    Evidence,
}

impl Call {
    pub fn need(&self) -> Need {
        match self.goal {
            Goal::Deliver | Goal::Items | Goal::Peek => Need::Any,
            Goal::Revalidate { .. } => Need::Fresh,
            Goal::Fence { .. } => Need::Evidence,
        }
    }
}

/// Who is looking, for what, and since when.
#[derive(Clone, Copy)]
struct Looker<'a> {
    endpoint: &'a Endpoint,
    identity: &'a Identity,
    method: Method,
    shape: Shape,
    /// How much of the key comes before the cursor.
    first_page: usize,
    arrived: Mark,
    need: Need,
}

/// An entry that may be served.
pub struct Usable {
    pub entry: Rc<Entry>,
    /// The lifetime to report, or `None` if it is stale.
    pub ttl: Option<Millis>,
}

/// What to serve, or why there is nothing.
pub type Verdict = Result<Usable, Reason>;

impl Engine {
    /// The whole of a `use` call that memory can answer with a fresh result, with no effects and no
    /// allocation. After `None`, nothing has been counted and the host begins the call.
    pub fn hit(
        &mut self,
        now: Instant,
        endpoint: &Endpoint,
        method: Method,
        shape: Shape,
        params: Given,
        needs_digest: bool,
    ) -> Option<Hit> {
        let found = self.find_quietly(now, endpoint, (method, shape, params), Need::Fresh)?;
        if needs_digest && shape == Shape::List && found.entry.index().is_none() {
            return None;
        }
        self.counters.hits += 1;
        Some(Hit { body: found.entry.body.id, ttl: found.ttl?.floor() })
    }

    /// Looks in memory for a call that starts now, unless that needs a receipt.
    #[inline(always)]
    pub(super) fn find_quietly(
        &mut self,
        now: Instant,
        endpoint: &Endpoint,
        (method, shape, params): (Method, Shape, Given),
        need: Need,
    ) -> Option<Usable> {
        self.set_time(now);
        let identity = endpoint.identity().filter(|_| !self.options.receipts)?;
        let (params, first_page) = self.write_key(&identity, method, shape, params);
        if params.obstacle().or(identity.obstacle).is_some() {
            return None;
        }
        let arrived = Mark { sequence: u64::MAX, at: self.now };
        let key = std::mem::take(&mut self.key.out);
        let looker =
            Looker { endpoint, identity: &identity, method, shape, first_page, arrived, need };
        let found = self.find(&looker, &key);
        self.key.out = key;
        found.ok()
    }

    /// Leaves the private key in `self.key`, and gives how much of it comes before the cursor.
    #[inline(always)]
    pub(super) fn write_key<'a>(
        &mut self,
        identity: &Identity,
        method: Method,
        shape: Shape,
        params: Given<'a>,
    ) -> (Params<'a>, usize) {
        self.key.clear();
        identity.begin_key(method, shape, &mut self.key.out);
        let params = Params::take(params, &mut self.key);
        let first_page = self.key.out.len();
        if let Some(cursor) = params.cursor {
            self.key.out.push(0);
            self.key.out.extend(cursor);
        }
        (params, first_page)
    }

    pub(super) fn find_for(&mut self, call: &Call) -> Verdict {
        let Request { endpoint, identity, key, .. } = &call.request;
        let Request { method, shape, first_page, .. } = call.request;
        let (arrived, need) = (call.arrived, call.need());
        self.find(&Looker { endpoint, identity, method, shape, first_page, arrived, need }, key)
    }

    /// A fresh private entry, then a public one, then a stale private one. `Unconfirmed` means that
    /// a word from the store would make it a hit.
    fn find(&mut self, looker: &Looker, key: &[u8]) -> Verdict {
        let slot = self.memory.slot((&looker.identity.owner, key));
        let entry = slot.as_ref().and_then(Slot::entry);
        let private = entry.map_or(Err(Reason::Absent), |entry| self.judge(entry, looker));
        let is_final = match &private {
            Ok(found) => found.ttl.is_some(),
            Err(miss) => *miss == Reason::Unconfirmed && entry.is_some_and(|it| it.has_tokens()),
        };
        // The store may have a private record that memory has never seen.
        if is_final
            || !looker.endpoint.shares(looker.method)
            || (slot.is_none() && self.options.store)
        {
            return private;
        }
        match self.find_public(looker, key) {
            Some(public) if public.is_ok() || private.is_err() => public,
            _ => private,
        }
    }

    fn find_public(&mut self, looker: &Looker, key: &[u8]) -> Option<Verdict> {
        let Looker { endpoint, identity, first_page, .. } = *looker;
        let entry = self.memory.get((&endpoint.namespace.public, public_key(key)))?;
        let distrust =
            self.memory.doubts(&identity.owner).and_then(|it| it.public[looker.method as usize]);
        if distrust.is_some_and(|error| !entry.sent.is_after(error)) {
            return Some(Err(Reason::PublicSkipped));
        }
        (first_page == key.len() || self.began_public(endpoint, identity, &key[..first_page]))
            .then(|| self.judge(&entry, looker))
    }

    /// Whether the first page that `identity` would get is the public one. Only then do its later
    /// pages belong to the same list as everyone's.
    pub(super) fn began_public(
        &mut self,
        endpoint: &Endpoint,
        identity: &Identity,
        first_page: &[u8],
    ) -> bool {
        let now = self.now;
        let mut live = |place| self.memory.get(place).filter(|first| first.is_live(now));
        live((&endpoint.namespace.public, public_key(first_page))).is_some_and(|public| {
            live((&identity.owner, first_page)).is_none_or(|own| own.body.id == public.body.id)
        })
    }

    #[inline(always)]
    fn judge(&self, entry: &Rc<Entry>, looker: &Looker) -> Verdict {
        let Looker { endpoint, identity, method, shape, arrived, need, .. } = *looker;
        let ttl = match self.freshness(entry, endpoint, identity, method) {
            Freshness::Fresh { by_server, .. }
                if need == Need::Evidence
                    && !entry.provenance_for(endpoint).allows_fresh(by_server) =>
            {
                return Err(Reason::NeedsEvidence);
            }
            Freshness::Fresh { ttl, .. } => Some(ttl),
            Freshness::Stale(_) if need == Need::Any => None,
            Freshness::Stale(reason) | Freshness::Expired(reason) => return Err(reason),
        };
        if endpoint.has_newer_tools(method, shape, entry.sent) {
            Err(Reason::Superseded)
        } else if self.is_entry_confirmed(entry, identity, arrived, need) {
            Ok(Usable { entry: entry.clone(), ttl })
        } else {
            Err(Reason::Unconfirmed)
        }
    }

    /// Where an entry stands for one reader, by all that this cache knows.
    #[inline(always)]
    pub(super) fn freshness(
        &self,
        entry: &Entry,
        endpoint: &Endpoint,
        identity: &Identity,
        method: Method,
    ) -> Freshness {
        if entry.has_ended(entry.stamps_for(identity)) || entry.predates_server_of(endpoint) {
            return Freshness::Expired(Reason::Invalidated);
        }
        let (lifetime, other_credential) = (&entry.lifetime, entry.is_foreign_to(identity));
        // Most hits are on the server's own word, and can do without this lookup.
        let doubts = (other_credential || lifetime.fallback || lifetime.min_ttl > 0.0)
            .then(|| self.memory.doubts(&identity.owner))
            .flatten();
        if other_credential && doubts.is_some_and(|it| it.was_refused(identity)) {
            return Freshness::Expired(Reason::Invalidated);
        }
        let tool_error = doubts.and_then(|it| it.tool_error).filter(|_| method == Method::Tools);
        let known = Circumstances {
            age: entry.age(self.now),
            listener_gap: endpoint.listener.get().may_have_dropped_since(entry.sent),
            tool_error: tool_error.is_some_and(|error| !entry.sent.is_after(error)),
            other_credential,
            server_ttl_only: identity.server_ttl_only,
        };
        lifetime.freshness(&endpoint.settings, known)
    }

    pub(super) fn freshness_for(&self, entry: &Entry, request: &Request) -> Freshness {
        self.freshness(entry, &request.endpoint, &request.identity, request.method)
    }

    /// Readings of its tokens for other entries count too, but not for a tool call, which must also
    /// know that the store has no newer catalog.
    pub(super) fn is_entry_confirmed(
        &self,
        entry: &Entry,
        identity: &Identity,
        arrived: Mark,
        need: Need,
    ) -> bool {
        let is_recent = |confirmed| self.is_confirmed(confirmed, arrived, need);
        is_recent(entry.confirmed.get())
            || (need != Need::Evidence
                && entry
                    .stamps_for(identity)
                    .iter()
                    .all(|it| it.last_seen().is_some_and(is_recent)))
    }

    /// The promise: whether a result confirmed at `confirmed` may go to a call that began at
    /// `arrived`. A tool call has its catalog confirmed whatever `recheckMs` says.
    pub(super) fn is_confirmed(&self, confirmed: Mark, arrived: Mark, need: Need) -> bool {
        !self.options.store
            || confirmed.sequence > arrived.sequence
            || (need != Need::Evidence
                && confirmed.sequence > self.doubted_before
                && arrived.at.since(confirmed.at) < self.options.recheck)
    }
}
