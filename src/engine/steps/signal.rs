//! Invalidation and erasure. Memory follows at once, and the store through the backlog.

use std::rc::Rc;

use crate::engine::state::backlog::Backlog;
use crate::engine::{CallId, Effect, Endpoint, Engine, Goal};
use crate::rules::json::Canonical;
use crate::rules::key::{Identity, Namespace};
use crate::rules::order::sorted;
use crate::rules::owner::{Owner, Pattern, StoreKey};
use crate::rules::params::Params;
use crate::rules::protocol::{Change, Method};
use crate::rules::reason::{Disposition, Failure, Reason};
use crate::rules::topic::{self, Topic};

const ERASED: Failure = Reason::AuthorityChanged
    .because("The partition was rotated or cleared while this call was in flight. Call again as the current user.");
pub const CLOSED: Failure =
    Reason::AuthorityChanged.because("The cache is closed. Open another one.");

const ERASURES_KEPT: usize = 256;

impl Engine {
    /// A count to give to [`Self::erased_since`] later.
    pub fn erasures(&self) -> u32 {
        self.erasures.0
    }

    /// Whether the endpoint's partition may have been erased since the count was `before`. A call
    /// that has been waiting for its credential since then must not begin.
    pub fn erased_since(&self, endpoint: &Endpoint, before: u32) -> bool {
        let (count, latest) = &self.erasures;
        let Some(identity) = endpoint.identity() else { return false };
        let first = latest.len().checked_sub(count.wrapping_sub(before) as usize);
        first.is_none_or(|first| {
            latest[first..].iter().any(|pattern| pattern.matches(identity.owner.prefix()))
        })
    }

    pub(in crate::engine) fn notified(
        &mut self,
        endpoint: &Endpoint,
        method: &str,
        uri: Option<&str>,
    ) {
        let (Some(change), Some(identity)) = (Change::notified(method, uri), endpoint.identity())
        else {
            return;
        };
        let mut keys = self.keys_ended_by(change, &identity.owner);
        for &method in change.methods().iter().filter(|&&method| endpoint.shares(method)) {
            let shared = if method == Method::Read { change } else { Change::of(method) };
            keys.append(&mut self.keys_ended_by(shared, &endpoint.namespace.public));
        }
        self.end_and_queue(keys);
        for method in change.methods() {
            self.report_on(endpoint, method.name(), Disposition::Invalidated, Reason::Notification);
        }
    }

    pub(in crate::engine) fn refused_outside(
        &mut self,
        endpoint: &Endpoint,
        method: &str,
        params: &str,
        code: i32,
    ) {
        let had_cursor =
            Params::read(params.as_bytes(), &mut Canonical::default()).cursor.is_some();
        if let Some(identity) = endpoint.identity() {
            self.refused(endpoint, &identity, method, had_cursor, code);
        }
    }

    /// Any tenant can provoke an error, so one never ends a public entry for the others.
    pub(super) fn refused(
        &mut self,
        endpoint: &Endpoint,
        identity: &Identity,
        method: &str,
        had_cursor: bool,
        code: i32,
    ) {
        for change in Change::refused(method, had_cursor, code) {
            let keys = self.keys_ended_by(change, &identity.owner);
            self.end_topics(&keys);
            self.forget(keys);
            self.distrust_public(endpoint, identity, change.methods());
            for method in change.methods() {
                self.report_on(
                    endpoint,
                    method.name(),
                    Disposition::Invalidated,
                    Reason::ServerError,
                );
            }
        }
    }

    pub(in crate::engine) fn unauthorized(&mut self, endpoint: &Endpoint) {
        let Some(identity) = endpoint.identity() else { return };
        self.end_and_queue(vec![
            Topic::Authority(&identity.authority).key(&identity.owner, self.grain()),
        ]);
        self.distrust_public(endpoint, &identity, Method::ALL);
        self.report_on(endpoint, "", Disposition::Invalidated, Reason::Unauthorized);
    }

    fn distrust_public(&mut self, endpoint: &Endpoint, identity: &Identity, methods: &[Method]) {
        let now = self.mark();
        for &method in methods.iter().filter(|&&method| endpoint.shares(method)) {
            if let Some(partition) = self.memory.open(&identity.owner) {
                partition.distrust[method as usize] = Some(now);
            }
        }
    }

    pub(in crate::engine) fn invalidate(
        &mut self,
        namespace: &str,
        method: Option<Method>,
        uri: Option<&str>,
    ) {
        let change = match (method, uri) {
            (None | Some(Method::Read), Some(uri)) => Change::Resource(uri),
            (Some(method), _) => Change::of(method),
            (None, None) => Change::Methods(Method::ALL),
        };
        let all = Namespace::new(namespace).all;
        self.end_and_queue(self.keys_ended_by(change, &all));
        self.report_cache(
            Disposition::Invalidated,
            Reason::HostSignal,
            Some(&Pattern::new(Some(namespace), None)),
        );
    }

    fn keys_ended_by(&self, change: Change, owner: &Owner) -> Vec<StoreKey> {
        topic::ended_by(change).into_iter().map(|topic| topic.key(owner, self.grain())).collect()
    }

    pub(super) fn end_topics(&mut self, keys: &[StoreKey]) {
        if !keys.is_empty() {
            let now = self.mark().sequence;
            self.generations.end(keys, now);
        }
    }

    fn end_and_queue(&mut self, keys: Vec<StoreKey>) {
        self.end_topics(&keys);
        for key in keys.into_iter().filter(|_| self.options.store) {
            self.backlog.queue(key, self.sequence);
        }
    }

    pub(in crate::engine) fn clear(
        &mut self,
        call: CallId,
        namespace: Option<&str>,
        partition: Option<&str>,
    ) {
        self.erase(call, &Pattern::new(namespace, partition), Reason::Cleared);
    }

    pub(in crate::engine) fn rotate(
        &mut self,
        call: CallId,
        endpoint: &Endpoint,
        partition: Option<&str>,
    ) {
        let switched = endpoint.switch(partition.map(|name| endpoint.namespace.partition(name)));
        // Rotating to the same partition does nothing, but try again an erasure that has not ended.
        match endpoint.left().filter(|old| switched || self.backlog.is_erasing(old.prefix())) {
            Some(old) => self.erase(call, &Pattern::parse(old.prefix()), Reason::Rotated),
            None => self.emit(Effect::Settled { call, written: true }),
        }
    }

    fn erase(&mut self, call: CallId, pattern: &Pattern, reason: Reason) {
        self.erase_here(pattern, ERASED);
        self.report_cache(Disposition::Erased, reason, Some(pattern));
        self.delete(vec![pattern.prefix()], Some(call), true);
    }

    /// Drops entries, cancels flights and ends calls, so that nothing is left to come back later.
    fn erase_here(&mut self, pattern: &Pattern, failure: Failure) {
        self.generations.count += 1;
        self.memory.erase(pattern);
        let (count, latest) = &mut self.erasures;
        *count = count.wrapping_add(1);
        if latest.len() == ERASURES_KEPT {
            latest.remove(0);
        }
        latest.push(pattern.clone());
        let (mut calls, mut flights) = (Vec::new(), Vec::new());
        self.groups.retain(|_, group| {
            let erased = group
                .calls
                .iter()
                .any(|call| pattern.matches(call.request.identity.owner.prefix()));
            if erased {
                calls.append(&mut group.calls);
                flights.append(&mut group.flights);
            }
            !erased
        });
        // The order of a hash table would make replays differ.
        for index in sorted(flights.len(), &|a, b| flights[a].task.cmp(&flights[b].task)) {
            self.cancel(&flights[index]);
        }
        for index in
            sorted(calls.len(), &|a, b| calls[a].arrived.sequence.cmp(&calls[b].arrived.sequence))
        {
            match &calls[index] {
                call if call.goal == Goal::Peek => self.show(call, None),
                call => self.reject(call, failure),
            }
        }
    }

    pub(in crate::engine) fn heard(&mut self, keys: &[String], written: bool) {
        // A new record ends nothing. It only matters to subscribers, who peek.
        if keys.first().is_none_or(|key| Pattern::is_record(key)) {
            return;
        }
        let keys: Vec<StoreKey> = keys.iter().map(|key| Rc::from(key.as_str())).collect();
        match keys.first().filter(|key| Backlog::is_erasure(key)).map(|key| Pattern::parse(key)) {
            Some(pattern) => {
                self.erase_here(&pattern, ERASED);
                self.report_cache(Disposition::Erased, Reason::OtherTab, Some(&pattern));
            }
            None => {
                self.end_topics(&keys);
                self.report_cache(Disposition::Invalidated, Reason::OtherTab, None);
            }
        }
        if !written {
            self.delete(keys, None, false);
        }
    }

    pub(in crate::engine) fn close(&mut self) {
        self.closed = true;
        self.erase_here(&Pattern::default(), CLOSED);
    }
}
