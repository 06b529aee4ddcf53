//! Who is asking, and the keys and secrets that follow from it.
//!
//! The host's strings arrive as JSON text, which keeps apart strings that differ only in a lone
//! surrogate. Only their hashes are kept.

use serde::Serialize;
use strum::VariantArray;
use tsify::Tsify;

use super::bytes::Buffer;
use super::hash::{Hash, Id, framed, hex, id};
use super::json::{Canonical, Reader};
use super::order::sorted;
use super::owner::{Owner, StoreKey, segment};
use super::protocol::Method;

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
