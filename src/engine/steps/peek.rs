//! The last catalog and its state, for display.

use std::rc::Rc;

use super::join::Turn;
use crate::engine::state::entry::Entry;
use crate::engine::state::group::{Call, Flight, Key};
use crate::engine::state::request::Request;
use crate::engine::{Ask, BodyId, Effect, Endpoint, Engine, Found, Goal};
use crate::rules::protocol::Method;
use crate::rules::reason::Reason;
use crate::rules::receipt::CatalogState;
use crate::rules::time::Instant;

impl Engine {
    /// The state of the parameterless catalog by what memory knows, and that catalog's body.
    pub fn state(
        &mut self,
        now: Instant,
        endpoint: &Rc<Endpoint>,
    ) -> (CatalogState, Option<BodyId>) {
        self.set_time(now);
        let Some(request) = self.main_catalog(endpoint) else { return (CatalogState::Empty, None) };
        let last = self.last_catalog(&request);
        (self.state_of(&request, last.as_deref()), last.map(|entry| entry.body.id))
    }

    /// Whether another tab's news is that it has stored this endpoint's parameterless catalog.
    pub fn names_catalog(&mut self, endpoint: &Rc<Endpoint>, keys: &[String]) -> bool {
        let (Some(request), [key]) = (self.main_catalog(endpoint), keys) else { return false };
        request.sides().iter().any(|&side| *request.record(side) == **key)
    }

    fn main_catalog(&mut self, endpoint: &Rc<Endpoint>) -> Option<Request> {
        Some(
            self.request(endpoint, endpoint.identity()?, Method::Tools, &Ask::catalog(Goal::Peek))
                .0,
        )
    }

    fn state_of(&self, request: &Request, last: Option<&Entry>) -> CatalogState {
        // A routine recheck is no news.
        let is_news = |flight: &Flight| flight.miss != Reason::Unconfirmed || flight.sent.is_some();
        if self.groups.get(&request.key).is_some_and(|group| group.flights.iter().any(is_news)) {
            return CatalogState::Fetching;
        }
        last.map_or(CatalogState::Empty, |entry| self.standing(entry, &request.endpoint))
    }

    pub(super) fn standing(&self, entry: &Entry, endpoint: &Endpoint) -> CatalogState {
        match entry.left_for(endpoint, self.now) {
            Ok(_) => CatalogState::Fresh,
            Err(Reason::Invalidated) => CatalogState::Invalidated,
            Err(_) => CatalogState::Stale,
        }
    }

    /// The private keys under which this authority's last catalog may be: in this context, and in
    /// the one that it used last.
    pub(super) fn catalog_keys(&mut self, request: &Request) -> Vec<Key> {
        let latest = self
            .memory
            .touch(&request.identity.owner)
            .and_then(|partition| partition.last_catalog.clone());
        let mut keys = vec![request.key.clone()];
        keys.extend(
            latest
                .filter(|key| *key != request.key && key.starts_with(&request.identity.authority)),
        );
        keys
    }

    /// The one that `catalog()` would serve, or else the newest.
    fn last_catalog(&mut self, request: &Request) -> Option<Rc<Entry>> {
        let mut newest: Option<Rc<Entry>> = None;
        for key in self.catalog_keys(request) {
            for &side in request.sides() {
                let Some(entry) = self.memory.get(request.place_of(&key, side)) else { continue };
                if key == request.key && entry.left_for(&request.endpoint, self.now).is_ok() {
                    return Some(entry);
                }
                let refused = entry
                    .stamps
                    .first()
                    .is_some_and(|stamp| !stamp.reach.public && stamp.ended_since(entry.stamped));
                if !refused && newest.as_ref().is_none_or(|other| entry.stamped > other.stamped) {
                    newest = Some(entry);
                }
            }
        }
        newest
    }

    /// Ends a peek, unless the store must be asked first.
    pub(super) fn peek_memory(&mut self, call: &mut Call) -> bool {
        if self.options.store && call.miss == Reason::Refresh {
            return false;
        }
        let last = self.last_catalog(&call.request);
        let vouched = |entry: &Rc<Entry>| {
            self.is_vouched(entry.confirmed.get(), call.arrived, self.options.recheck)
        };
        if self.options.store && !last.as_ref().is_some_and(vouched) {
            // Another tab may have something newer than an entry that is over.
            let fresh = last.is_some_and(|entry| entry.left(self.now).is_ok());
            call.miss = if fresh { Reason::Unconfirmed } else { Reason::Absent };
            return false;
        }
        self.show(call, last);
        true
    }

    /// What the store could not confirm is not shown: another tab may have logged out.
    pub(super) fn peek_concluded(&mut self, mut turn: Turn) {
        for call in turn.take_served() {
            let last = self.last_catalog(&call.request);
            let last = last.filter(|entry| {
                self.is_vouched(entry.confirmed.get(), call.arrived, self.options.recheck)
            });
            self.show(&call, last);
        }
        self.land(turn, Vec::new());
    }

    pub(super) fn show(&mut self, call: &Call, last: Option<Rc<Entry>>) {
        let found = last.map(|entry| Found {
            body: entry.body.id,
            state: self.state_of(&call.request, Some(&entry)),
            received_at: entry.lifetime.received.wall,
            expires_at: entry.lifetime.received.wall + entry.ceiling_for(&call.request.endpoint).0,
        });
        self.group_of_call.remove(&call.id);
        self.emit(Effect::Peeked { call: call.id, found });
    }
}
