//! What the host tells the engine.

use std::rc::Rc;

use serde::Serialize;
use strum::VariantArray;
use tsify::Tsify;

use super::{BodyId, CallId, Endpoint, TaskId};
use crate::rules::evidence::Evidence;
use crate::rules::key::Shape;
use crate::rules::protocol::Method;
use crate::rules::reason::Reason;
use crate::rules::reply::Size;
use crate::rules::time::Millis;

/// How a call uses the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Tsify, VariantArray)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// Return a fresh hit, or fetch and store.
    Use,
    /// Fetch, and replace the entry.
    Refresh,
    /// Neither read nor write.
    Bypass,
}

/// What a call does with the result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Return it.
    Deliver,
    /// Return it, to a caller who has no use for a list's digest.
    Items,
    /// Return the last one, fresh or not, and never fetch. [`Mode::Refresh`] reads the store first.
    Peek,
    /// Only keep it: a background refresh, unless one is running or has failed a moment ago.
    Revalidate {
        /// Whether it follows a notification, not a stale hit.
        announced: bool,
    },
    /// Check a tool call against it.
    Fence {
        /// The tool's name as a JSON token.
        name: String,
        /// The digest that the call was planned against.
        plan: String,
    },
}

/// One request to the cache.
#[derive(Clone, Debug)]
pub struct Ask<'a> {
    /// Any JSON-RPC method.
    pub method: &'a str,
    /// JSON text, or empty for none.
    pub params: &'a str,
    /// The form of the result.
    pub shape: Shape,
    /// How to use the cache.
    pub mode: Mode,
    /// What to do with the result.
    pub goal: Goal,
}

impl Ask<'_> {
    /// The parameterless catalog.
    pub fn catalog(goal: Goal) -> Self {
        Self { method: Method::Tools.name(), params: "", shape: Shape::List, mode: Mode::Use, goal }
    }
}

/// What a read found under a record's key.
#[derive(Clone, Debug)]
pub enum RecordRead {
    /// Nothing.
    Absent,
    /// Bytes that did not unseal.
    Damaged,
    /// A record. The host holds its body until [`super::Effect::Release`].
    Unsealed {
        /// The host's name for the body.
        body: BodyId,
        /// The header, as [`super::Effect::Write`] gave it.
        header: Vec<u8>,
    },
}

/// How a store effect ended. Each ends exactly once.
#[derive(Clone, Debug)]
pub enum StoreOutcome {
    /// It worked. Reads and claims give one value for each key, in order.
    Done {
        /// What each token's key holds.
        tokens: Vec<Option<Vec<u8>>>,
        /// What each record's key holds.
        records: Vec<RecordRead>,
    },
    /// The store threw.
    Failed,
    /// The store did not answer in time.
    TimedOut,
}

/// Something that happened. Namespaces and partitions are JSON text.
#[allow(missing_docs, reason = "each variant's text covers its fields")]
pub enum Event<'a> {
    /// A call starts, under the endpoint's current identity.
    Begin { call: CallId, endpoint: &'a Rc<Endpoint>, ask: Ask<'a> },
    /// A caller has left.
    Aborted { call: CallId },
    /// The time of an [`super::Effect::Wait`] is up.
    TakeoverDue { call: CallId, progress: u32 },
    /// Answers [`super::Effect::Ready`], with the caller's identity read again.
    Proceed { call: CallId },
    /// Answers [`super::Effect::Dispatch`]: the call was sent, or its arguments were refused.
    Validated { call: CallId, failure: Option<Reason> },

    /// A fetch leaves only now, and its sender's identity was read again.
    Sending { task: TaskId },
    /// A fetch got 401 or 403, and was sent again under the identity that its sender has now. It
    /// comes just before the reply.
    Resent { task: TaskId },
    /// A fetch resolved, and the sender's identity was read again. `text` is the result's JSON, or
    /// else why the host cannot offer any.
    Replied { task: TaskId, body: BodyId, text: Result<&'a [u8], Reason> },
    /// In place of [`Self::Replied`], if the host likes: in `text`, each item that equals one of the
    /// fetch's baseline is replaced by its position there, and needs no hashing.
    Repeated { task: TaskId, body: BodyId, text: &'a [u8] },
    /// In place of [`Self::Replied`], where [`super::Engine::may_outline`] has just allowed it: the
    /// array in `text` is empty, and `size` is that of the whole result.
    Outlined { task: TaskId, body: BodyId, text: &'a [u8], size: Size },
    /// Answers [`super::Effect::Show`].
    Shown { call: CallId, text: &'a [u8] },
    /// A fetch rejected, and the sender's identity was read again. A JSON-RPC error has a `code`.
    /// One that is not `shareable`, such as a closed connection, fails only the sender's endpoint.
    SendFailed { task: TaskId, code: Option<i32>, shareable: bool },
    /// A lock was taken, or the wait for it ended.
    Locked { task: TaskId },
    /// A store effect ended. `waited` is how much of its time was the store's fault.
    StoreAnswered { task: TaskId, outcome: StoreOutcome, waited: Millis },
    /// A write that had timed out reached the store after all.
    WroteLate { key: &'a str },

    /// The host saw something on an endpoint's connection, outside an [`super::Effect::Fetch`].
    /// [`Self::Settle`] takes a notification or a refused credential to the store.
    Observed { endpoint: &'a Endpoint, evidence: Evidence<'a> },
    /// The host's own change signal. [`Self::Settle`] takes it to the store.
    Invalidate { namespace: &'a str, method: Option<Method>, uri: Option<&'a str> },
    /// Write the invalidations since the last `Settle`, so that a burst is one store call.
    Settle { call: CallId },
    /// Erase memory and store.
    Clear { call: CallId, namespace: Option<&'a str>, partition: Option<&'a str> },
    /// Switch partition, or sign out, and erase the old one.
    Rotate { call: CallId, endpoint: &'a Endpoint, partition: Option<&'a str> },
    /// Another tab broadcast [`super::TabMessage`].
    TabMessage { keys: &'a [String], written: bool },
    /// The page is back after a time in which it could hear nothing.
    Resumed,
    /// Try again the deletions that failed: on `flush`, or after [`super::Effect::RetryLater`].
    Flush,
    /// End every call and drop every entry.
    Close,
}
