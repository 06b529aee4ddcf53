//! One result in memory, and whether it still stands.

use std::cell::Cell;
use std::rc::Rc;

use super::body::Body;
use super::generation::{Stamp, any_ended_since};
use crate::engine::Endpoint;
use crate::rules::digest::Index;
use crate::rules::lifetime::Lifetime;
use crate::rules::reason::Reason;
use crate::rules::record::Summary;
use crate::rules::time::{Instant, Mark, Millis};

/// An entry's own bookkeeping on both sides of the boundary, with its topics.
const OVERHEAD: usize = 1024;

/// How many earlier catalogs stay known for `error.diff`.
const HISTORY: usize = 3;

pub struct Entry {
    pub body: Body,
    pub summary: Summary,
    pub lifetime: Lifetime,
    /// When its first request was sent, by this cache or another.
    pub sent: Mark,
    /// An invalidation with a greater sequence number ends it.
    pub stamped: u64,
    /// The first is one that erasure ends.
    pub stamps: Vec<Stamp>,
    /// The latest time up to which no invalidation by another cache can have been missed.
    pub confirmed: Cell<Mark>,
    /// Why it is over. Nothing brings it back, not even a clock that is set back.
    pub ended: Cell<Option<Reason>>,
    /// Earlier catalogs under the same key, newest first.
    pub history: Vec<Rc<Index>>,
}

impl Entry {
    /// The lifetime left, by the entry's own terms.
    #[inline(always)]
    pub fn left(&self, now: Instant) -> Result<Millis, Reason> {
        if any_ended_since(&self.stamps, self.stamped) {
            return Err(Reason::Invalidated);
        }
        if let Some(reason) = self.ended.get() {
            return Err(reason);
        }
        let left = self.lifetime.ttl - now.since(self.lifetime.received);
        if left > 0.0 {
            return Ok(left);
        }
        self.ended.set(Some(Reason::Expired));
        Err(Reason::Expired)
    }

    /// The lifetime left for `endpoint`, whose terms may be stricter than the writer's were.
    #[inline(always)]
    pub fn left_for(&self, endpoint: &Endpoint, now: Instant) -> Result<Millis, Reason> {
        let left = self.left(now)?;
        let (ttl, reason) = self.ceiling_for(endpoint);
        Some(left - (self.lifetime.ttl - ttl)).filter(|left| *left > 0.0).ok_or(reason)
    }

    /// The whole lifetime for `endpoint`, and the reason for a miss after it.
    #[inline(always)]
    pub fn ceiling_for(&self, endpoint: &Endpoint) -> (Millis, Reason) {
        let mut ceiling = (self.lifetime.ttl, Reason::Expired);
        if self.lifetime.fallback {
            ceiling.0 = ceiling.0.min(endpoint.settings.fallback_ttl);
        }
        match endpoint.gap_ceiling(self.sent) {
            Some(shorter) if shorter < ceiling.0 => (shorter, Reason::ListenerGap),
            _ => ceiling,
        }
    }

    pub fn has_tokens(&self) -> bool {
        self.stamps.iter().all(|stamp| stamp.token.is_some())
    }

    pub fn index(&self) -> Option<&Rc<Index>> {
        self.summary.index.as_ref()
    }

    /// This catalog and the earlier ones, newest first.
    pub fn lineage(&self) -> impl Iterator<Item = &Rc<Index>> {
        self.index().into_iter().chain(&self.history)
    }

    /// The history of a catalog `next` that replaces this one.
    pub fn history_for(&self, next: &Index) -> Vec<Rc<Index>> {
        self.lineage().filter(|index| index.digest != next.digest).take(HISTORY).cloned().collect()
    }

    /// About how much memory it takes, less its key.
    pub fn weight(&self) -> usize {
        let indexes: usize = self.lineage().map(|index| index.weight()).sum();
        self.summary.weight.saturating_add(OVERHEAD + indexes + size_of_val(&*self.summary.cursors))
    }
}
