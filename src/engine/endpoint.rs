//! One host connection to a server. The host owns it, and lends it to the engine with each event.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::rules::hash::{Hash, framed};
use crate::rules::key::{Identity, Namespace, Partition, hash_set};
use crate::rules::options::Settings;
use crate::rules::owner::Owner;
use crate::rules::protocol::Method;
use crate::rules::receipt::ListenerState;
use crate::rules::time::{Mark, Millis};

/// A namespace, its settings, and who is asking through it now.
pub struct Endpoint {
    pub(super) namespace: Namespace,
    pub(super) settings: Settings,
    list_settings: Hash,
    partition: RefCell<Option<Partition>>,
    identity: RefCell<Option<Rc<Identity>>>,
    /// The partition that it left last.
    left: RefCell<Option<Owner>>,
    listener: Cell<Option<ListenerState>>,
    gap: Cell<Gap>,
}

/// The latest time in which the listener could have missed a change.
#[derive(Clone, Copy)]
enum Gap {
    None,
    Open,
    Ended(Mark),
}

impl Endpoint {
    /// `namespace` and `partition` are JSON text. It starts with no credential and no context.
    pub fn new(namespace: &str, partition: &str, settings: Settings) -> Self {
        let fields = settings.digest_fields.as_deref().map(hash_set).unwrap_or_default();
        let endpoint = Self {
            namespace: Namespace::new(namespace),
            list_settings: framed("list settings", &[&[u8::from(settings.verify)], &fields]),
            settings,
            partition: RefCell::default(),
            identity: RefCell::default(),
            left: RefCell::default(),
            listener: Cell::new(None),
            gap: Cell::new(Gap::None),
        };
        endpoint.switch(Some(endpoint.namespace.partition(partition)));
        endpoint
    }

    /// Sets the credential and context, as JSON text or empty, for the events that follow.
    pub fn identify(&self, credential: &str, context: &str) {
        let identify =
            |partition| Rc::new(Identity::new(partition, credential, context, &self.list_settings));
        self.identity.replace(self.partition.borrow().as_ref().map(identify));
    }

    /// Tells whether this left a partition. Either way, the host must identify again.
    pub(super) fn switch(&self, partition: Option<Partition>) -> bool {
        let old = self.partition.replace(partition);
        self.identify("", "");
        let Some(old) = old.filter(|old| self.partition.borrow().as_ref() != Some(old)) else {
            return false;
        };
        self.left.replace(Some(old.owner));
        true
    }

    pub(super) fn left(&self) -> Option<Owner> {
        self.left.borrow().clone()
    }

    /// `None` once signed out.
    #[inline(always)]
    pub(super) fn identity(&self) -> Option<Rc<Identity>> {
        self.identity.borrow().clone()
    }

    #[inline(always)]
    pub(super) fn shares(&self, method: Method) -> bool {
        self.settings.share_public.contains(&method)
    }

    pub(super) fn listener(&self) -> Option<ListenerState> {
        self.listener.get()
    }

    pub(super) fn set_listener(&self, state: ListenerState, now: Mark) {
        use ListenerState::{Acknowledged, Dropped, Healthy, Requested, Retrying};
        self.listener.set(Some(state));
        self.gap.set(match (state, self.gap.get()) {
            (Dropped | Retrying, _) => Gap::Open,
            (Acknowledged | Healthy, Gap::Open) => Gap::Ended(now),
            // Nobody is known to have listened for what was stored before this endpoint first did.
            (Acknowledged | Healthy, Gap::None) => Gap::Ended(Mark { sequence: 0, ..now }),
            (Requested, gap) | (_, gap @ Gap::Ended(_)) => gap,
        });
    }

    /// The shorter ceiling for an entry requested at `sent`, if it has lived through a gap.
    #[inline(always)]
    pub(super) fn gap_ceiling(&self, sent: Mark) -> Option<Millis> {
        self.settings.dropped_ttl.filter(|_| match self.gap.get() {
            Gap::None => false,
            Gap::Open => true,
            Gap::Ended(end) => !sent.is_after(end),
        })
    }
}
