//! Who is asking, and the keys that follow from it in memory and in the store.
//!
//! The host's strings arrive as JSON text, which keeps apart strings that differ only in a lone
//! surrogate. Only their hashes are kept.

use std::hash::Hasher;
use std::rc::Rc;

use serde::Serialize;
use strum::VariantArray;
use tsify::Tsify;

use super::bytes::{self, Buffer};
use super::hash::{Hash, Id, framed, hex, id};
use super::json::{Canonical, Reader};
use super::order::sorted;
use super::protocol::Method;

/// A store key, `space/owner/name`.
pub type StoreKey = Rc<str>;

/// The form in which a result is asked for and kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Tsify, VariantArray)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    // The numbers are part of store keys.
    /// One reply, parsed.
    Result = 0,
    /// One reply, as the server's own bytes.
    Wire = 1,
    /// Every page of a list.
    List = 2,
}

/// A one-way partition name that ignores the order and repetition of `grants`.
pub fn derive_partition(subject: &str, tenant: &str, grants: &[String]) -> String {
    let fields = [subject.as_bytes(), tenant.as_bytes(), &hash_set(grants)];
    hex(&framed("derived partition", &fields))
}

/// A hash of `values` that ignores their order and repetition.
pub fn hash_set(values: &[String]) -> Hash {
    let order = sorted(values.len(), &|a, b| values[a].cmp(&values[b]));
    let mut fields: Vec<&[u8]> = order.into_iter().map(|index| values[index].as_bytes()).collect();
    fields.dedup();
    framed("set", &fields)
}

fn segment(purpose: &str, name: &str) -> String {
    hex(&id(purpose, &[name.as_bytes()]))
}

/// The first two segments of a store key, `space/owner/`. Memory is partitioned by the same.
#[derive(Clone, Debug, Eq)]
pub struct Owner(Rc<str>);

// Every hit finds its owner in a table, so these two avoid reading the whole text.
impl PartialEq for Owner {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || bytes::same(self.0.as_bytes(), other.0.as_bytes())
    }
}

impl std::hash::Hash for Owner {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let text = self.0.as_bytes();
        for digits in [text.first_chunk(), text.last_chunk()] {
            state.write_u64(digits.map_or(0, |digits| u64::from_le_bytes(*digits)));
        }
    }
}

impl Owner {
    const PUBLIC: &str = "public";

    fn new(space: &str, owner: &str) -> Self {
        Self([space, "/", owner, "/"].concat().into())
    }

    /// The namespace's segment.
    pub fn space(&self) -> &str {
        segments(&self.0).0
    }

    /// Whether this holds a namespace's public entries, not one partition's.
    pub fn is_public(&self) -> bool {
        segments(&self.0).1 == Self::PUBLIC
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

fn segments(key: &str) -> (&str, &str) {
    let mut segments = key.split('/');
    (segments.next().unwrap_or_default(), segments.next().unwrap_or_default())
}

/// One server, as the host names it.
#[derive(Clone, Debug)]
pub struct Namespace {
    /// Owns the tokens that every partition depends on.
    pub all: Owner,
    /// Owns public entries.
    pub public: Owner,
    /// Seals public records.
    pub secret: Hash,
}

impl Namespace {
    /// Derives the namespace called `name`.
    pub fn new(name: &str) -> Self {
        let space = segment("namespace", name);
        Self {
            all: Owner::new(&space, "all"),
            public: Owner::new(&space, Owner::PUBLIC),
            secret: framed("namespace secret", &[name.as_bytes()]),
        }
    }

    /// The partition called `name` within this namespace.
    pub fn partition(&self, name: &str) -> Partition {
        Partition {
            owner: Owner::new(self.all.space(), &segment("partition", name)),
            secret: framed("partition secret", &[&self.secret, name.as_bytes()]),
        }
    }
}

/// Who is asking, across their credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    /// Owns the partition's entries.
    pub owner: Owner,
    secret: Hash,
}

/// Everything but the request itself that goes into a private key.
#[derive(Debug, PartialEq, Eq)]
pub struct Identity {
    /// Owns the partition's entries.
    pub owner: Owner,
    /// Seals private records. No store key reveals it.
    pub secret: Hash,
    /// Stands for namespace, partition and credential.
    pub authority: Id,
    /// Whether the context could be keyed exactly.
    pub exact: bool,
    /// Stands for the context.
    context: Id,
    /// Stands for the context and for the settings that shape a complete list.
    list_context: Id,
}

impl Identity {
    /// `credential` and `context` are JSON text, or empty where there is none.
    pub fn new(
        partition: &Partition,
        credential: &str,
        context: &str,
        list_settings: &Hash,
    ) -> Self {
        let secret = framed("credential secret", &[&partition.secret, credential.as_bytes()]);
        let (mut canonical, mut reader) = (Canonical::default(), Reader::new(context.as_bytes()));
        let read = context.is_empty() || canonical.value(&mut reader).and(reader.end()).is_ok();
        let context = id("context", &[&canonical.out]);
        Self {
            owner: partition.owner.clone(),
            secret,
            authority: id("authority", &[&secret]),
            exact: read && !canonical.ambiguous,
            context,
            list_context: id("list context", &[&context, list_settings]),
        }
    }

    /// Appends the fixed-length start of a private memory key. Canonical params follow it, then a
    /// zero byte and the cursor, if there is one. Neither can hold a zero byte itself.
    #[inline(always)]
    pub fn begin_key(&self, method: Method, shape: Shape, key: &mut Buffer) {
        let context = if shape == Shape::List { &self.list_context } else { &self.context };
        key.put(&self.authority, size_of::<Id>());
        key.put(context, size_of::<Id>());
        key.put(&[method as u8, shape as u8], 2);
    }

    /// The record that holds this identity's last catalog, in any context.
    pub fn last_catalog_record(&self) -> StoreKey {
        self.owner.record(&self.authority)
    }
}

/// The length of what [`Identity::begin_key`] appends.
pub const KEY_START: usize = 2 * size_of::<Id>() + 2;

/// The public memory key for a private one: the same, less the authority.
pub fn public_key(private: &[u8]) -> &[u8] {
    private.get(size_of::<Id>()..).unwrap_or_default()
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
        let (space, owner) = segments(prefix);
        let given = |segment: &str| (!segment.is_empty()).then(|| segment.to_owned());
        Self { space: given(space), owner: given(owner) }
    }

    /// The form that [`Self::parse`] reads. Unlike any key, it ends with a slash.
    pub fn prefix(&self) -> StoreKey {
        Owner::new(self.space.as_deref().unwrap_or(""), self.owner.as_deref().unwrap_or("")).0
    }

    /// Whether `key` is a record's, not a token's or a pattern's.
    pub fn is_record(key: &str) -> bool {
        key.split('/').nth(2).is_some_and(|name| name.starts_with(Self::RECORDS))
    }

    /// The prefix of every pattern that selects `key`.
    pub fn covering(key: &str) -> [StoreKey; 4] {
        let (space, owner) = segments(key);
        [(space, owner), (space, ""), ("", owner), ("", "")]
            .map(|(space, owner)| Owner::new(space, owner).0)
    }

    /// The owner that it selects, if there can be only one.
    pub fn single_owner(&self) -> Option<Owner> {
        Some(Owner::new(self.space.as_ref()?, self.owner.as_ref()?))
    }

    /// Whether it selects the owner of `key`.
    pub fn matches(&self, key: &str) -> bool {
        let (space, owner) = segments(key);
        self.space.as_deref().is_none_or(|wanted| wanted == space)
            && self.owner.as_deref().is_none_or(|wanted| wanted == owner)
    }
}
