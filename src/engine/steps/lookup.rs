//! The one rule for what memory may serve.

use std::rc::Rc;

use crate::engine::state::entry::Entry;
use crate::engine::state::group::Call;
use crate::engine::state::memory::Slot;
use crate::engine::state::request::Request;
use crate::engine::{BodyId, Endpoint, Engine, Goal};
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

/// Who is looking, and how recent the store's confirmation must be for them.
#[derive(Clone, Copy)]
pub struct Looker<'a> {
    pub endpoint: &'a Endpoint,
    pub identity: &'a Identity,
    pub method: Method,
    /// How much of the key comes before the cursor.
    pub first_page: usize,
    pub arrived: Mark,
    pub recheck: Millis,
}

/// An entry and its lifetime left, or why there is none to serve.
pub type Verdict = Result<(Rc<Entry>, Millis), Reason>;

impl Engine {
    /// The whole of a `use` call that memory can answer, with no effects and no allocation. After
    /// `None`, nothing has been counted and the host begins the call.
    pub fn hit(
        &mut self,
        now: Instant,
        endpoint: &Endpoint,
        method: Method,
        shape: Shape,
        params: Given,
    ) -> Option<Hit> {
        let (entry, left) =
            self.find_quietly(now, endpoint, (method, shape, params), self.options.recheck)?;
        self.counters.hits += 1;
        Some(Hit { body: entry.body.id, ttl: left.floor() })
    }

    /// Looks in memory for a call that starts now, unless that needs a receipt.
    #[inline(always)]
    pub(super) fn find_quietly(
        &mut self,
        now: Instant,
        endpoint: &Endpoint,
        (method, shape, params): (Method, Shape, Given),
        recheck: Millis,
    ) -> Option<(Rc<Entry>, Millis)> {
        self.set_time(now);
        let identity =
            endpoint.identity().filter(|identity| identity.exact && !self.options.receipts)?;
        let (params, first_page) = self.write_key(&identity, method, shape, params);
        if params.obstacle().is_some() {
            return None;
        }
        let arrived = Mark { sequence: u64::MAX, at: self.now };
        let key = std::mem::take(&mut self.key.out);
        let found = self.find(
            Looker { endpoint, identity: &identity, method, first_page, arrived, recheck },
            &key,
        );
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

    /// A tool call has its catalog confirmed whatever `recheckMs` says.
    pub(super) fn recheck_for(&self, call: &Call) -> Millis {
        if matches!(call.goal, Goal::Fence { .. }) { 0.0 } else { self.options.recheck }
    }

    pub(super) fn find_for(&mut self, call: &Call) -> Verdict {
        let Request { endpoint, identity, method, key, first_page, .. } = &call.request;
        let recheck = self.recheck_for(call);
        self.find(
            Looker {
                endpoint,
                identity,
                method: *method,
                first_page: *first_page,
                arrived: call.arrived,
                recheck,
            },
            key,
        )
    }

    /// Private first, then public. `Unconfirmed` means that a word from the store would make it a hit.
    #[inline(always)]
    fn find(&mut self, looker: Looker, key: &[u8]) -> Verdict {
        let slot = self.memory.slot((&looker.identity.owner, key));
        let entry = slot.as_ref().and_then(Slot::entry);
        match self.judge(entry, looker) {
            Err(Reason::Unconfirmed) if entry.is_some_and(|entry| entry.has_tokens()) => {
                Err(Reason::Unconfirmed)
            }
            // The store may have a private record that memory has never seen.
            Err(miss)
                if looker.endpoint.shares(looker.method)
                    && (slot.is_some() || !self.options.store) =>
            {
                self.find_public(looker, key, miss)
            }
            private => private,
        }
    }

    fn find_public(&mut self, looker: Looker, key: &[u8], private_miss: Reason) -> Verdict {
        let Looker { endpoint, identity, first_page, .. } = looker;
        let distrust = self
            .memory
            .touch(&identity.owner)
            .and_then(|partition| partition.distrust[looker.method as usize]);
        let entry =
            self.memory.get((&endpoint.namespace.public, public_key(key))).ok_or(private_miss)?;
        if distrust.is_some_and(|error| !entry.sent.is_after(error)) {
            Err(Reason::PublicSkipped)
        } else if first_page < key.len()
            && !self.began_public(endpoint, identity, &key[..first_page])
        {
            Err(private_miss)
        } else {
            self.judge(Some(&entry), looker)
        }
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
        let mut stands =
            |place| self.memory.get(place).is_some_and(|first| first.left(now).is_ok());
        stands((&endpoint.namespace.public, public_key(first_page)))
            && !stands((&identity.owner, first_page))
    }

    #[inline(always)]
    fn judge(&self, entry: Option<&Rc<Entry>>, looker: Looker) -> Verdict {
        let entry = entry.ok_or(Reason::Absent)?;
        let left = entry.left_for(looker.endpoint, self.now)?;
        if self.is_vouched(entry.confirmed.get(), looker.arrived, looker.recheck) {
            Ok((entry.clone(), left))
        } else {
            Err(Reason::Unconfirmed)
        }
    }

    /// The promise: whether a result confirmed at `confirmed` may go to a call that began at `arrived`.
    #[inline(always)]
    pub(super) fn is_vouched(&self, confirmed: Mark, arrived: Mark, recheck: Millis) -> bool {
        !self.options.store
            || confirmed.sequence > arrived.sequence
            || (confirmed.sequence > self.doubted_before
                && arrived.at.since(confirmed.at) < recheck)
    }
}
