//! What told a cache that something has changed or gone wrong.

use mcp_cache::rules::protocol::Method;

use super::{Moment, Question, Tick, Who};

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

/// Something that went wrong for a port, and that only its tab's memory keeps.
pub struct Mishap {
    pub kind: MishapKind,
    pub tab: usize,
    pub port: usize,
    pub who: Who,
    pub at: Tick,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MishapKind {
    ToolError,
    FetchedTools,
    Unauthorized,
}
