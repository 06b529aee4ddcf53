//! The start of a call, and the one rule for what memory may serve.

use std::rc::Rc;

use super::signal::CLOSED;
use crate::engine::state::entry::Entry;
use crate::engine::state::group::Call;
use crate::engine::state::memory::Slot;
use crate::engine::state::request::Request;
use crate::engine::{Ask, BodyId, CallId, Effect, Endpoint, Engine, Goal, Mode};
use crate::rules::json::token;
use crate::rules::key::{Identity, Shape, public_key};
use crate::rules::params::{Given, Params};
use crate::rules::protocol::Method;
use crate::rules::reason::{Disposition, Failure, Reason};
use crate::rules::time::{Instant, Mark, Millis};

const SIGNED_OUT: Failure = Reason::AuthorityChanged
    .because("This endpoint is signed out. Call rotate with a partition before using it.");
const NOT_A_LIST: Failure = Reason::InvalidOptions.because(
    "method must be tools/list, prompts/list, resources/list or resources/templates/list.",
);
const LIST_WITH_CURSOR: Failure = Reason::InvalidOptions
    .because("params.cursor must be left out, as a complete list starts at its first page. Use request for one page.");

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
    fn write_key<'a>(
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

    /// A request, and why it cannot be cached if so.
    pub(super) fn request(
        &mut self,
        endpoint: &Rc<Endpoint>,
        identity: Rc<Identity>,
        method: Method,
        ask: &Ask,
    ) -> (Request, Option<Reason>) {
        let (params, first_page) =
            self.write_key(&identity, method, ask.shape, Given::Json(ask.params.as_bytes()));
        let obstacle = params.obstacle().or((!identity.exact).then_some(Reason::Unkeyable));
        let (key, uri) = ((*self.key.out).into(), params.uri.and_then(token::string).map(Rc::from));
        (
            Request {
                endpoint: endpoint.clone(),
                identity,
                method,
                shape: ask.shape,
                key,
                first_page,
                uri,
            },
            obstacle,
        )
    }

    pub(in crate::engine) fn begin(&mut self, id: CallId, endpoint: &Rc<Endpoint>, ask: Ask) {
        let is_list = ask.shape == Shape::List;
        let Some(identity) = endpoint.identity().filter(|_| !self.closed) else {
            return match ask.goal {
                Goal::Peek => self.emit(Effect::Peeked { call: id, found: None }),
                _ => self.refuse(
                    id,
                    endpoint,
                    ask.method,
                    if self.closed { CLOSED } else { SIGNED_OUT },
                ),
            };
        };
        let method = match Method::named(ask.method) {
            Some(method) if !is_list || method.list().is_some() => method,
            _ if is_list => return self.refuse(id, endpoint, ask.method, NOT_A_LIST),
            _ => return self.pass(id, endpoint, ask.method, Reason::UncacheableMethod),
        };
        let (request, obstacle) = self.request(endpoint, identity, method, &ask);
        if is_list && request.has_cursor() {
            return self.refuse(id, endpoint, ask.method, LIST_WITH_CURSOR);
        }
        if !is_list && obstacle == Some(Reason::CarriesInput) {
            return self.pass(id, endpoint, ask.method, Reason::CarriesInput);
        }
        let (mode, miss) = match (obstacle, ask.mode) {
            (Some(obstacle), _) => (Mode::Bypass, obstacle),
            (None, Mode::Bypass) => (Mode::Bypass, Reason::Bypass),
            (None, Mode::Refresh) if ask.goal == Goal::Peek => (Mode::Use, Reason::Refresh),
            (None, Mode::Refresh) => (Mode::Refresh, Reason::Refresh),
            (None, Mode::Use) => (Mode::Use, Reason::Absent),
        };
        self.counters.refreshes += u64::from(mode == Mode::Refresh);
        let call = Call {
            id,
            request,
            mode,
            goal: ask.goal,
            arrived: self.mark(),
            entered: 0,
            miss,
            alone: false,
            patience: self.options.store_timeout,
            walks: 0,
            previous: None,
            held: None,
        };
        self.admit(call, true);
    }

    fn pass(&mut self, call: CallId, endpoint: &Endpoint, method: &str, reason: Reason) {
        self.report_on(endpoint, method, Disposition::Passed, reason);
        self.emit(Effect::Pass { call, reason });
    }

    fn refuse(&mut self, call: CallId, endpoint: &Endpoint, method: &str, failure: Failure) {
        self.report_on(endpoint, method, Disposition::Rejected, failure.code);
        self.emit(Effect::Reject { call, failure, body: None, diff: None });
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
        let slot = self
            .memory
            .touch(&looker.identity.owner)
            .and_then(|partition| partition.touch(key))
            .cloned();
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
