//! A cacheable request under one identity, with the keys that follow from it.

use std::rc::Rc;

use super::group::Key;
use crate::engine::{Bytes, Endpoint, Sealed};
use crate::rules::bytes::Buffer;
use crate::rules::hash::Hash;
use crate::rules::key::{Identity, KEY_START, Shape, public_key};
use crate::rules::owner::{Owner, StoreKey};
use crate::rules::protocol::Method;
use crate::rules::topic::Subject;

/// The two places that may hold a request's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Private,
    Public,
}

#[derive(Clone)]
pub struct Request {
    pub endpoint: Rc<Endpoint>,
    pub identity: Rc<Identity>,
    pub method: Method,
    pub shape: Shape,
    /// The private memory key.
    pub key: Key,
    /// How much of the key comes before the cursor.
    pub first_page: usize,
    pub uri: Option<Rc<str>>,
}

impl Request {
    /// The same request under the identity that its endpoint has now.
    pub fn as_of_now(&self) -> Self {
        let identity = self.endpoint.identity().unwrap_or_else(|| self.identity.clone());
        let mut key = Buffer::default();
        identity.begin_key(self.method, self.shape, &mut key);
        key.extend(&self.key[KEY_START..]);
        Self { identity, key: (*key).into(), ..self.clone() }
    }

    /// Whether its endpoint has moved on to another credential or context.
    pub fn has_drifted(&self) -> bool {
        self.endpoint.identity().as_ref() != Some(&self.identity)
    }

    pub fn has_cursor(&self) -> bool {
        self.first_page < self.key.len()
    }

    /// Whether it asks for every tool, with any params.
    pub fn is_catalog(&self) -> bool {
        self.method == Method::Tools && self.shape == Shape::List
    }

    /// Whether it asks for the catalog that `peek` and `state` speak of.
    pub fn is_main_catalog(&self) -> bool {
        self.is_catalog() && self.key.len() == KEY_START
    }

    pub fn shares(&self) -> bool {
        self.endpoint.shares(self.method)
    }

    /// The sides that this endpoint may use, in the order of lookup.
    pub fn sides(&self) -> &'static [Side] {
        &[Side::Private, Side::Public][..1 + usize::from(self.shares())]
    }

    /// Where the result is in memory.
    pub fn place(&self, side: Side) -> (&Owner, &[u8]) {
        self.place_of(&self.key, side)
    }

    pub fn place_of<'a>(&'a self, private_key: &'a [u8], side: Side) -> (&'a Owner, &'a [u8]) {
        match side {
            Side::Private => (&self.identity.owner, private_key),
            Side::Public => (&self.endpoint.namespace.public, public_key(private_key)),
        }
    }

    /// Where the result is in the store.
    pub fn record(&self, side: Side) -> StoreKey {
        let (owner, key) = self.place(side);
        owner.record(key)
    }

    /// A record of this request's, with the secret that seals records on that side.
    pub fn sealed(&self, record: &str, side: Side) -> Sealed {
        let secret: &Hash = match side {
            Side::Private => &self.identity.secret,
            Side::Public => &self.endpoint.namespace.secret,
        };
        Sealed { key: record.to_owned(), secret: Bytes(secret.to_vec()) }
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject {
            method: self.method,
            uri: self.uri.as_deref(),
            first_page: self.has_cursor().then(|| public_key(&self.key[..self.first_page])),
            shared: self.shares().then(|| public_key(&self.key)),
        }
    }
}
