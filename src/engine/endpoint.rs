//! One host connection to a server. The host owns it, and lends it to the engine with each event.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::rules::hash::Id;
use crate::rules::key::{Caller, Identity, Namespace, Partition, Shape};
use crate::rules::listener::Listener;
use crate::rules::options::Settings;
use crate::rules::owner::Owner;
use crate::rules::protocol::Method;
use crate::rules::time::Mark;

/// A namespace, its settings, and who is asking through it now.
pub struct Endpoint {
    pub(super) namespace: Namespace,
    pub(super) settings: Settings,
    partition: RefCell<Option<Partition>>,
    identity: RefCell<Option<Rc<Identity>>>,
    /// The partition that it left last.
    left: RefCell<Option<Owner>>,
    pub(super) listener: Cell<Listener>,
    /// Names its present connection, once that has opened or a reply has come over it.
    pub(super) connection: Cell<Option<u64>>,
    /// The sequence number at which that replaced another, or zero for the first.
    pub(super) reconnected: Cell<u64>,
    /// Who the server last said that it is, and when.
    pub(super) server: Cell<Option<(Id, Mark)>>,
    /// When its client last fetched tools past the catalog.
    pub(super) fetched_tools: Cell<Option<Mark>>,
    /// Set until it has walked a catalog since. Another cache's clock cannot show one to be newer.
    pub(super) is_behind: Cell<bool>,
}

impl Endpoint {
    /// `namespace` and `partition` are JSON text, and no partition is signed out. It starts with no
    /// credential and no context.
    pub fn new(namespace: &str, partition: &str, settings: Settings) -> Self {
        let endpoint = Self {
            namespace: Namespace::new(namespace),
            settings,
            partition: RefCell::default(),
            identity: RefCell::default(),
            left: RefCell::default(),
            listener: Cell::default(),
            connection: Cell::default(),
            reconnected: Cell::default(),
            server: Cell::default(),
            fetched_tools: Cell::default(),
            is_behind: Cell::default(),
        };
        endpoint.switch((!partition.is_empty()).then(|| endpoint.namespace.partition(partition)));
        endpoint
    }

    /// Sets who is asking, for the events that follow.
    pub fn identify(&self, caller: Caller) {
        let identify = |partition| Rc::new(Identity::new(partition, caller, &self.settings));
        self.identity.replace(self.partition.borrow().as_ref().map(identify));
    }

    /// Tells whether this left a partition. Either way, the host must identify again.
    pub(super) fn switch(&self, partition: Option<Partition>) -> bool {
        let old = self.partition.replace(partition);
        self.identify(Caller::default());
        let Some(old) = old.filter(|old| self.partition.borrow().as_ref() != Some(old)) else {
            return false;
        };
        self.left.replace(Some(old.owner));
        // The server may introduce itself to the next user in another way.
        self.server.set(None);
        self.fetched_tools.set(None);
        true
    }

    /// A request may open the first connection, but one from before a later one went elsewhere.
    pub(super) fn connect(&self, now: Mark) {
        if self.connection.replace(Some(now.sequence)).is_some() {
            self.reconnected.set(now.sequence);
        }
    }

    pub(super) fn left(&self) -> Option<Owner> {
        self.left.borrow().clone()
    }

    /// `None` once signed out.
    pub(super) fn identity(&self) -> Option<Rc<Identity>> {
        self.identity.borrow().clone()
    }

    pub(super) fn shares(&self, method: Method) -> bool {
        self.settings.share_public.contains(&method)
    }

    /// Whether a result that was requested at `sent` is a catalog, and older than the client's tools.
    pub(super) fn has_newer_tools(&self, method: Method, shape: Shape, sent: Mark) -> bool {
        (method, shape) == (Method::Tools, Shape::List)
            && self.fetched_tools.get().is_some_and(|fetched| {
                !sent.is_after(fetched) || (sent.sequence == 0 && self.is_behind.get())
            })
    }

    /// When the server last gave a `serverInfo`, if that was not `known`.
    pub(super) fn met_other_server(&self, known: Option<Id>) -> Option<Mark> {
        let (server, met) = self.server.get()?;
        (server != known?).then_some(met)
    }
}
