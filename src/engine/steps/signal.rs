//! Invalidation. Memory follows at once, and the store through the backlog.

use crate::engine::{Endpoint, Engine};
use crate::rules::evidence::Evidence;
use crate::rules::hash::Id;
use crate::rules::json::Canonical;
use crate::rules::key::{Identity, Namespace};
use crate::rules::owner::{Owner, Pattern, StoreKey};
use crate::rules::params::Params;
use crate::rules::protocol::{Change, Method};
use crate::rules::reason::{Disposition, Reason};
use crate::rules::topic::{self, Reach, Topic};

impl Engine {
    pub(in crate::engine) fn observed(&mut self, endpoint: &Endpoint, evidence: Evidence) {
        let now = self.mark();
        match (evidence, endpoint.identity()) {
            (Evidence::Listener(state), _) => {
                endpoint.listener.set(endpoint.listener.get().after(state, now))
            }
            (Evidence::Connected, _) => endpoint.connect(now),
            (Evidence::FetchedTools, _) => {
                endpoint.fetched_tools.set(Some(now));
                endpoint.is_behind.set(true);
            }
            (_, None) => {}
            (Evidence::Notification { method, uri }, Some(identity)) => {
                if let Some(change) = Change::notified(method, uri) {
                    self.notified(endpoint, &identity, change);
                }
            }
            (Evidence::RpcError { method, params, code }, Some(identity)) => {
                let cursor = Params::read(params.as_bytes(), &mut Canonical::default()).cursor;
                self.rpc_error(endpoint, &identity, method, cursor.is_some(), code);
            }
            (Evidence::ToolError, Some(identity)) => {
                if let Some(partition) = self.memory.open(&identity.owner) {
                    partition.doubts.tool_error = Some(now);
                }
            }
            (Evidence::Unauthorized, Some(identity)) => self.unauthorized(endpoint, &identity),
            (Evidence::ServerInfo(server), Some(identity)) => {
                self.met_server(endpoint, &identity, server)
            }
        }
    }

    fn notified(&mut self, endpoint: &Endpoint, identity: &Identity, change: Change) {
        let mut keys = self.keys_ended_by(change, &identity.owner);
        for &method in change.methods().iter().filter(|&&method| endpoint.shares(method)) {
            let shared = if method == Method::Read { change } else { Change::of(method) };
            keys.append(&mut self.keys_ended_by(shared, &endpoint.namespace.public));
        }
        self.end_and_queue(keys);
        self.report_change(endpoint, change, Reason::Notification);
    }

    /// Any tenant can provoke an error, so one never ends a public entry for the others.
    pub(super) fn rpc_error(
        &mut self,
        endpoint: &Endpoint,
        identity: &Identity,
        method: &str,
        had_cursor: bool,
        code: i32,
    ) {
        for change in Change::of_error(method, had_cursor, code) {
            self.end_own(identity, change);
            self.distrust_public(endpoint, identity, change.methods());
            self.report_change(endpoint, change, Reason::ServerError);
        }
    }

    fn unauthorized(&mut self, endpoint: &Endpoint, identity: &Identity) {
        let (authority, owner) = (identity.authority.id, &identity.owner);
        let key = Topic::Authority(&authority).key(owner, self.grain());
        // A request that was resent under this credential depends on the topic only from its reply.
        self.generations.stamp(key.clone(), Reach::default());
        let mut keys = vec![key];
        if endpoint.settings.stale_across_tokens
            && let Some(partition) = self.memory.open(owner)
        {
            partition.doubts.refuse(authority);
            // Memory keeps these for the next credential. After a reload, this one would get them.
            let foreign = partition.held().filter(|(_, entry)| entry.is_foreign_to(identity));
            keys.extend(foreign.map(|(key, _)| owner.record(key)));
        }
        self.end_and_queue(keys);
        self.distrust_public(endpoint, identity, Method::ALL);
        self.report_on(endpoint, "", Disposition::Invalidated, Reason::Unauthorized);
    }

    pub(super) fn met_server(&mut self, endpoint: &Endpoint, identity: &Identity, server: Id) {
        let last = endpoint.server.replace(Some((server, self.mark())));
        let outdates_memory = self.memory.touch(&identity.owner).is_some_and(|partition| {
            partition.held().any(|(_, entry)| {
                entry.predates_server_of(endpoint) && !entry.has_ended(&entry.stamps)
            })
        });
        if outdates_memory || last.is_some_and(|(last, _)| last != server) {
            self.server_changed(endpoint, identity);
        }
    }

    pub(super) fn server_changed(&mut self, endpoint: &Endpoint, identity: &Identity) {
        self.end_own(identity, Change::Methods(Method::ALL));
        self.report_on(endpoint, "", Disposition::Invalidated, Reason::ServerChanged);
    }

    /// Ends a partition's private entries, with nobody waiting for the store to follow.
    fn end_own(&mut self, identity: &Identity, change: Change) {
        let keys = self.keys_ended_by(change, &identity.owner);
        self.end_topics(&keys);
        self.forget(keys);
    }

    fn distrust_public(&mut self, endpoint: &Endpoint, identity: &Identity, methods: &[Method]) {
        let now = self.mark();
        for &method in methods.iter().filter(|&&method| endpoint.shares(method)) {
            if let Some(partition) = self.memory.open(&identity.owner) {
                partition.doubts.public[method as usize] = Some(now);
            }
        }
    }

    fn report_change(&mut self, endpoint: &Endpoint, change: Change, reason: Reason) {
        for method in change.methods() {
            self.report_on(endpoint, method.name(), Disposition::Invalidated, reason);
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
        topic::ended_by(change, owner, self.grain())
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
}
