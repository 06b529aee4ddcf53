//! Running totals, for `stats()`.

use serde::{Serialize, Serializer};
use tsify::Tsify;

use crate::rules::reason::Reason;

/// What a cache has done since it opened, and what it holds now.
#[derive(Clone, Debug, Default, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Counters {
    /// Lookups served with no request.
    pub hits: u64,
    /// Lookups served by a request, their own or another's. Passed requests are neither.
    pub misses: u64,
    /// Why. Where the result could not be reused, that is the reason.
    #[serde(serialize_with = "as_map")]
    #[tsify(type = "Partial<Record<Reason, number>>")]
    pub misses_by_reason: Vec<(Reason, u64)>,
    /// Entries in memory, stale ones included.
    pub entries: usize,
    /// Their estimated size.
    pub bytes: usize,
    /// Pages fetched by list walks.
    pub pages: u64,
    /// Calls in `refresh` mode.
    pub refreshes: u64,
    /// Walks that were discarded because something changed under them.
    pub taints: u64,
    /// Tool calls refused with `catalog-changed`.
    pub digest_mismatches: u64,
    /// Results that were not kept because of their `cacheScope`, or were public but kept private.
    pub scope_rejections: u64,
    /// Store calls that threw or timed out, and damaged records.
    pub store_faults: u64,
}

impl Counters {
    pub(crate) fn miss(&mut self, reason: Reason) {
        self.misses += 1;
        match self.misses_by_reason.iter_mut().find(|(counted, _)| *counted == reason) {
            Some((_, count)) => *count += 1,
            None => self.misses_by_reason.push((reason, 1)),
        }
    }
}

fn as_map<S: Serializer>(pairs: &[(Reason, u64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().copied())
}
