//! Deletions that this cache owes the store. Until one is paid, what the store says of that key
//! counts for nothing here.

use super::{Map, Seed};
use crate::rules::owner::{Pattern, StoreKey};

/// Past this many keys, the debt becomes one erasure of everything, which bounds memory.
const MAX_KEYS: usize = 65_536;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// Waits for the next settle.
    Queued,
    Sent,
    Failed,
}

struct Debt {
    /// A deletion issued after this sequence number pays it.
    since: u64,
    stage: Stage,
}

pub struct Backlog {
    keys: Map<StoreKey, Debt>,
    /// By [`Pattern::prefix`].
    erasures: Map<StoreKey, Debt>,
    queued: Vec<StoreKey>,
    any_failed: bool,
}

impl Backlog {
    pub fn new(seed: Seed) -> Self {
        Self { keys: seed.map(), erasures: seed.map(), queued: Vec::new(), any_failed: false }
    }

    /// Whether `key` stands for an erasure.
    pub fn is_erasure(key: &str) -> bool {
        key.ends_with('/')
    }

    fn book(&mut self, key: &str) -> &mut Map<StoreKey, Debt> {
        if Self::is_erasure(key) { &mut self.erasures } else { &mut self.keys }
    }

    /// Notes a deletion that the next [`Self::take_queued`] will give out.
    pub fn queue(&mut self, key: StoreKey, since: u64) {
        if self.owe(key.clone(), Debt { since, stage: Stage::Queued }) != Some(Stage::Queued) {
            self.queued.push(key);
        }
    }

    /// Notes a deletion that is being sent.
    pub fn send(&mut self, key: StoreKey, since: u64) {
        self.owe(key, Debt { since, stage: Stage::Sent });
    }

    fn owe(&mut self, key: StoreKey, debt: Debt) -> Option<Stage> {
        if self.keys.len() + self.erasures.len() >= MAX_KEYS {
            self.keys.clear();
            self.erasures.clear();
            self.erasures.insert(
                Pattern::default().prefix(),
                Debt { since: debt.since, stage: Stage::Failed },
            );
            self.any_failed = true;
        }
        self.book(&key).insert(key, debt).map(|old| old.stage)
    }

    pub fn take_queued(&mut self) -> Vec<StoreKey> {
        std::mem::take(&mut self.queued)
    }

    pub fn take_failed(&mut self) -> Vec<StoreKey> {
        let mut failed = Vec::new();
        if std::mem::take(&mut self.any_failed) {
            for book in [&self.keys, &self.erasures] {
                failed.extend(
                    book.iter()
                        .filter(|(_, debt)| debt.stage == Stage::Failed)
                        .map(|(key, _)| key.clone()),
                );
            }
        }
        failed
    }

    /// Notes how a deletion that was issued at `issued` ended.
    pub fn resolve(&mut self, key: &StoreKey, issued: u64, paid: bool) {
        self.any_failed |= !paid;
        let book = self.book(key);
        match book.get_mut(key).filter(|debt| debt.since <= issued) {
            Some(_) if paid => drop(book.remove(key)),
            Some(debt) => debt.stage = Stage::Failed,
            None => {}
        }
    }

    pub fn owes(&self, key: &StoreKey) -> bool {
        self.keys.contains_key(key)
    }

    /// Whether an erasure that covers `key` is still owed.
    pub fn is_erasing(&self, key: &str) -> bool {
        !self.erasures.is_empty()
            && Pattern::covering(key).iter().any(|pattern| self.erasures.contains_key(pattern))
    }
}
