//! What really happened in one schedule, as the world saw it. The checkers read nothing else.

use mcp_cache::engine::Mode;
use mcp_cache::rules::key::Shape;
use mcp_cache::rules::options::{Options, Settings};
use mcp_cache::rules::protocol::{Method, Scope};
use mcp_cache::rules::reason::{Disposition, Reason};

/// Orders all that happens, in every tab.
pub type Tick = u32;

#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    pub tick: Tick,
    pub steady: i64,
    pub wall: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Who {
    pub namespace: u8,
    pub partition: u8,
    pub credential: u8,
    pub context: u8,
}

impl Who {
    pub fn authority(self) -> (u8, u8, u8) {
        (self.namespace, self.partition, self.credential)
    }
}

/// Stands for `""`, which the server takes for no cursor. Any other is an item's position.
pub const EMPTY_CURSOR: u8 = u8::MAX;

pub const CONTEXTS: [&str; 3] = ["", r#"{"locale":"fr"}"#, r#"{"session":9007199254740993}"#];
pub const UNKEYABLE_CONTEXT: u8 = 2;

pub const URIS: [&str; 3] = ["file:///a", "file:///a/b", "file:///ab"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Question {
    pub method: Method,
    pub shape: Shape,
    /// A read's place in [`URIS`], or else a filter, where zero is none.
    pub subject: u8,
    pub cursor: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    pub name: u8,
    pub revision: u16,
}

/// Whether two lists differ in nothing but order.
pub fn same_items(left: &[Item], right: &[Item]) -> bool {
    let count = |items: &[Item], item| items.iter().filter(|other| *other == item).count();
    left.len() == right.len() && left.iter().all(|item| count(left, item) == count(right, item))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ttl {
    Absent,
    Invalid,
    Millis(i64),
}

/// What the server said.
#[derive(Clone, Debug)]
pub struct Answer {
    pub ttl: Ttl,
    pub scope: Scope,
    /// False for one that only its sender may see.
    pub shareable: bool,
    pub items: Vec<Item>,
    pub next: Option<u8>,
    /// Another URI that a read's contents name.
    pub includes: Option<u8>,
}

/// One request that left a tab.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub tab: usize,
    /// The same for all pages of a walk.
    pub task: u32,
    pub call: usize,
    /// The port of the call that started the task.
    pub writer: usize,
    pub who: Who,
    pub question: Question,
    /// When the engine asked for it.
    pub ordered: Tick,
    pub sent: Moment,
    /// The body that its reply may repeat.
    pub baseline: Option<usize>,
}

pub struct Reply {
    pub request: Request,
    pub answer: Answer,
    pub received: Moment,
}

/// A result that a tab holds for its engine.
#[derive(Clone, Default)]
pub struct Body {
    pub tab: usize,
    /// Indexes of replies.
    pub pages: Vec<usize>,
    pub items: Vec<Item>,
    pub restored: bool,
    /// When the engine took it for a finished result.
    pub adopted: Option<Tick>,
    pub releases: u8,
    pub named_after_release: bool,
}

/// What a tool call was planned against.
#[derive(Clone, Debug)]
pub struct Plan {
    pub tool: u8,
    /// The whole catalog, or only the one tool.
    pub items: Vec<Item>,
    pub whole: bool,
}

pub struct Call {
    pub tab: usize,
    pub began: Moment,
    /// Missing for a settle, a clear or a rotate, and once signed out.
    pub lookup: Option<Lookup>,
    pub endings: u8,
    pub named_after_end: bool,
    /// Its request has ended without a word, as on Workers: nothing is done for it any more.
    pub vanished: bool,
    /// Whether it was still waiting when nothing more could happen.
    pub stranded: bool,
    /// For how long it was held up by store calls made on its behalf.
    pub store_wait: i64,
}

#[derive(Debug)]
pub struct Lookup {
    pub port: usize,
    pub question: Question,
    pub mode: Mode,
    pub plan: Option<Plan>,
    /// Everyone that the caller has been since it began.
    pub identities: Vec<Who>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Use {
    Delivered {
        ttl: Option<f64>,
        disposition: Disposition,
    },
    Peeked {
        fresh: bool,
    },
    Dispatched {
        position: usize,
        by: Who,
    },
    /// As `error.catalog`.
    Attached,
}

/// A body reaching a caller.
pub struct Serving {
    pub call: usize,
    pub body: usize,
    pub at: Moment,
    pub how: Use,
    /// When the port's last listener gap ended, which is never while it is open.
    pub gap_end: Option<Tick>,
}

/// What a signal says has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Methods(&'static [Method]),
    Resource(u8),
    Credential(u8),
    /// The pages after this one, as this caller cached them.
    PagesAfter(Who, Question),
    Erasure,
}

#[derive(Debug)]
pub struct Signal {
    pub target: Target,
    /// Missing to mean any, as is `partition`.
    pub namespace: Option<u8>,
    pub partition: Option<u8>,
    /// The methods whose public entries it reaches.
    pub public: Vec<Method>,
    /// The methods whose public entries only its own partition must skip, as after an error.
    pub skipped: Vec<Method>,
    pub raised: Tick,
    /// Each tab that learned of it, and when. The first raised it.
    pub known: Vec<(usize, Tick)>,
    /// When its promise resolved, with the store written.
    pub resolved: Option<Moment>,
}

/// One run of an engine, from open to close or crash.
pub struct Tab {
    pub options: Options,
    pub crashed: bool,
    /// What its engine got wrong about its own size or work, if anything.
    pub miscount: Option<&'static str>,
    pub locks_left: usize,
    /// Whether it went on without the store well after that had recovered.
    pub shuns_store: bool,
}

/// Where a row in the store came from.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub tab: usize,
    pub namespace: u8,
    /// Missing for a row that is no one partition's.
    pub partition: Option<u8>,
    /// When the work that wrote it began.
    pub began: Tick,
    pub is_record: bool,
    /// Whether the store took it after its writer had given up.
    pub late: bool,
}

#[derive(Default)]
pub struct History {
    pub tabs: Vec<Tab>,
    /// The settings of each endpoint.
    pub ports: Vec<Settings>,
    pub replies: Vec<Reply>,
    pub bodies: Vec<Body>,
    pub calls: Vec<Call>,
    pub servings: Vec<Serving>,
    pub signals: Vec<Signal>,
    /// The rows in the store at the end.
    pub rows_left: Vec<Origin>,
    pub clock_set_back: bool,
    pub store_misbehaved: bool,
    /// Set if the schedule was cut off because it would not end.
    pub endless: bool,
    pub reasons: Vec<Reason>,
}

impl History {
    /// The least time that the clocks prove to have passed. Only the wall clock counts sleep, but
    /// it proves nothing once it has been set back.
    pub fn elapsed(&self, from: Moment, to: Moment) -> f64 {
        (if self.clock_set_back { to.steady - from.steady } else { to.wall - from.wall }) as f64
    }
}
