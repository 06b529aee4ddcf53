//! The layout of store keys, and how to select them by namespace and partition.

use std::hash::Hasher;
use std::rc::Rc;

use serde::Serialize;
use tsify::Tsify;

use super::bytes;
use super::hash::{framed, hex, id};

/// A store key, `space/owner/name`.
pub type StoreKey = Rc<str>;

pub(super) fn segment(purpose: &str, name: &str) -> String {
    hex(&id(purpose, &[name.as_bytes()]))
}

/// The first two segments of a store key, `space/owner/`. Memory is partitioned by the same.
#[derive(Clone, Debug, Eq)]
pub struct Owner(Rc<str>);

// Every hit finds its owner in a table, so these two avoid reading the whole text.
impl PartialEq for Owner {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || bytes::same(self.0.as_bytes(), other.0.as_bytes())
    }
}

impl std::hash::Hash for Owner {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let text = self.0.as_bytes();
        for digits in [text.first_chunk(), text.last_chunk()] {
            state.write_u64(digits.map_or(0, |digits| u64::from_le_bytes(*digits)));
        }
    }
}

impl Owner {
    pub(super) const PUBLIC: &str = "public";

    pub(super) fn new(space: &str, owner: &str) -> Self {
        Self([space, "/", owner, "/"].concat().into())
    }

    /// The namespace's segment.
    pub fn space(&self) -> &str {
        segment_at(&self.0, 0)
    }

    /// Whether this holds a namespace's public entries, not one partition's.
    pub fn is_public(&self) -> bool {
        segment_at(&self.0, 1) == Self::PUBLIC
    }

    /// The common start of this owner's keys.
    pub fn prefix(&self) -> &str {
        &self.0
    }

    /// The key of one of this owner's generation tokens.
    pub fn token(&self, name: &[u8]) -> StoreKey {
        [&self.0, Pattern::TOKENS, &hex(name)].concat().into()
    }

    /// The key of the record for a memory key.
    pub fn record(&self, key: &[u8]) -> StoreKey {
        [&self.0, Pattern::RECORDS, &hex(&framed("record", &[key]))].concat().into()
    }
}

/// Empty if there is no such segment. `str::split` would add its searcher to the wasm.
fn segment_at(key: &str, index: usize) -> &str {
    let segment = key.as_bytes().split(|&byte| byte == b'/').nth(index);
    segment.and_then(|it| str::from_utf8(it).ok()).unwrap_or_default()
}

/// Selects owners. A segment that is left out matches any.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Tsify)]
pub struct Pattern {
    /// The namespace's segment.
    pub space: Option<String>,
    /// The partition's segment.
    pub owner: Option<String>,
}

impl Pattern {
    /// How the names of generation tokens start.
    pub const TOKENS: &str = "t";
    /// How the names of records start.
    pub const RECORDS: &str = "r";

    /// Selects by the host's names.
    pub fn new(namespace: Option<&str>, partition: Option<&str>) -> Self {
        Self {
            space: namespace.map(|name| segment("namespace", name)),
            owner: partition.map(|name| segment("partition", name)),
        }
    }

    /// Reads `space/owner/`, where an empty segment matches any.
    pub fn parse(prefix: &str) -> Self {
        let (space, owner) = (segment_at(prefix, 0), segment_at(prefix, 1));
        let given = |segment: &str| (!segment.is_empty()).then(|| segment.to_owned());
        Self { space: given(space), owner: given(owner) }
    }

    /// The form that [`Self::parse`] reads. Unlike any key, it ends with a slash.
    pub fn prefix(&self) -> StoreKey {
        Owner::new(self.space.as_deref().unwrap_or(""), self.owner.as_deref().unwrap_or("")).0
    }

    /// Whether `key` is a record's, not a token's or a pattern's.
    pub fn is_record(key: &str) -> bool {
        segment_at(key, 2).starts_with(Self::RECORDS)
    }

    /// The prefix of every pattern that selects `key`.
    pub fn covering(key: &str) -> [StoreKey; 4] {
        let (space, owner) = (segment_at(key, 0), segment_at(key, 1));
        [(space, owner), (space, ""), ("", owner), ("", "")]
            .map(|(space, owner)| Owner::new(space, owner).0)
    }

    /// The owner that it selects, if there can be only one.
    pub fn single_owner(&self) -> Option<Owner> {
        Some(Owner::new(self.space.as_ref()?, self.owner.as_ref()?))
    }

    /// Whether it selects the owner of `key`.
    pub fn matches(&self, key: &str) -> bool {
        let (space, owner) = (segment_at(key, 0), segment_at(key, 1));
        self.space.as_deref().is_none_or(|wanted| wanted == space)
            && self.owner.as_deref().is_none_or(|wanted| wanted == owner)
    }
}
