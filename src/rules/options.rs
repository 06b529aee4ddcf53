//! What the host can configure, with the defaults.

use super::protocol::Method;
use super::time::Millis;

/// The most that one complete list may hold.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Pages.
    pub pages: usize,
    /// Items over all pages.
    pub items: usize,
    /// Bytes of JSON over all pages. A single result over this passes through uncached.
    pub bytes: usize,
}

/// The options of one cache.
#[derive(Clone, Debug)]
pub struct Options {
    /// Caps every lifetime.
    pub max_ttl: Millis,
    /// Estimated memory to hold.
    pub max_bytes: usize,
    /// Partitions in memory, per namespace.
    pub max_partitions: usize,
    /// Of a complete list.
    pub limits: Limits,
    /// How long memory goes without asking the store about invalidations.
    pub recheck: Millis,
    /// The longest that one call waits for the store.
    pub store_timeout: Millis,
    /// How long callers wait on another's fetch.
    pub takeover: Millis,
    /// Salts aliases and cursor hashes. Random if absent.
    pub salt: Option<String>,
    /// Whether the host has a store.
    pub store: bool,
    /// Whether the host has locks that span the caches on that store.
    pub locks: bool,
    /// Whether the host listens for receipts.
    pub receipts: bool,
    /// Whether the host gave its own clock. Ages then go by that clock alone.
    pub own_clock: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_ttl: 3_600_000.0,
            max_bytes: 32 << 20,
            max_partitions: 10_000,
            limits: Limits { pages: 1000, items: 100_000, bytes: 16 << 20 },
            recheck: 1000.0,
            store_timeout: 500.0,
            takeover: 5000.0,
            salt: None,
            store: false,
            locks: false,
            receipts: false,
            own_clock: false,
        }
    }
}

/// The options of one endpoint.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The methods whose public results it shares.
    pub share_public: Vec<Method>,
    /// The private lifetime of results with no `ttlMs`.
    pub fallback_ttl: Millis,
    /// The ceiling for entries that lived through a listener gap.
    pub dropped_ttl: Option<Millis>,
    /// How long past its lifetime the last catalog stays in the store.
    pub keep_stale: Millis,
    /// Whether a list needs two walks that agree.
    pub verify: bool,
    /// The tool fields that the digest covers besides `name`, or all.
    pub digest_fields: Option<Vec<String>>,
}
