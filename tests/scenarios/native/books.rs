//! What the host keeps track of: bodies, endpoints, calls and requests.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use mcp_cache::engine::{BodyId, CallId, Endpoint, TaskId};
use serde_json::{Value, json};

use super::script::Text;

#[derive(Default)]
pub struct Body {
    pub value: Value,
    /// Of a list: `items`, `digest`, `pages` and `toolDigests`.
    pub list: Value,
}

/// Using a body that the engine has released fails the test.
#[derive(Default)]
pub struct Bodies {
    pub held: HashMap<BodyId, Body>,
    last: BodyId,
}

impl Bodies {
    pub fn add(&mut self, value: Value) -> BodyId {
        self.last += 1;
        self.held.insert(self.last, Body { value, ..Body::default() });
        self.last
    }
}

pub struct Actor {
    pub name: String,
    /// Which of the host's engines it is on.
    pub cache: usize,
    pub endpoint: Rc<Endpoint>,
    pub partition: Option<String>,
    pub credential: Option<String>,
    pub context: String,
    /// Earlier calls belong to a cache that has been reloaded since.
    pub first_call: CallId,
}

impl Actor {
    pub fn identify(&self) {
        let credential = self.credential.as_ref().map(|token| json!(token).to_string());
        self.endpoint.identify(&credential.unwrap_or_default(), &self.context);
    }
}

#[derive(Default)]
pub struct Call {
    pub name: String,
    pub actor: usize,
    pub method: String,
    pub params: Value,
    /// What a whole list's items are called in its result.
    pub items_as: Option<&'static str>,
    /// The params of a fenced call.
    pub tool: Value,
    /// Whether it rejects if the store does not follow.
    pub needs_store: bool,
    /// The [`Body::list`] that it was given.
    pub list: Value,
    pub ended: bool,
}

/// An unanswered request. One with no `task` is its caller's alone.
pub struct Request {
    pub call: CallId,
    pub task: Option<TaskId>,
    pub method: String,
    pub params: Value,
    pub cancelled: bool,
}

pub enum Answer<'a> {
    Reply(&'a Text),
    Fail(&'a Value),
}

/// What has happened since the last step ended.
#[derive(Default)]
pub struct Seen {
    pub sent: Vec<Value>,
    pub cancelled: Vec<usize>,
    pub receipts: Vec<Value>,
    pub ended: BTreeMap<CallId, Value>,
}
