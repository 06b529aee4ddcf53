//! The cache as a synchronous state machine: an [`Event`] goes in, [`Effect`]s come out.
//!
//! `state` holds the data structures, and `steps` the transitions, one file for each stage in the
//! life of a call.

mod effect;
mod endpoint;
mod event;
mod state;
mod steps;

pub use effect::{Bytes, Effect, Found, Sealed, TabMessage, TokenRow};
pub use endpoint::Endpoint;
pub use event::{Ask, Event, Goal, Mode, RecordRead, StoreOutcome};
pub use state::body::BodyId;
pub use state::counters::Counters;
pub use steps::lookup::Hit;
pub use steps::store::StoreStatus;

use crate::rules::hash::{Hash, framed, hex};
use crate::rules::json::Canonical;
use crate::rules::options::Options;
use crate::rules::owner::Pattern;
use crate::rules::time::{Instant, Mark, Millis};
use crate::rules::topic::Grain;
use state::backlog::Backlog;
use state::body::Releases;
use state::generation::Generations;
use state::group::{Group, Key};
use state::memory::Memory;
use state::{Map, Seed};
use steps::reply::Page;
use steps::store::{Health, StoreTask};

/// Names a caller. The host picks it, and uses it again only after the call has ended.
#[tsify::declare]
pub type CallId = u32;

/// Names a piece of work that the host does for the engine, one effect at a time.
#[tsify::declare]
pub type TaskId = u32;

/// One cache.
pub struct Engine {
    options: Options,
    salt: String,
    seed: Hash,
    /// The time of the current event, as ages go.
    now: Instant,
    /// The steady clock even where the host gave its own, for waits that real timers end.
    real: Millis,
    sequence: u64,
    last_task: TaskId,
    /// What the store confirmed before this sequence number no longer counts.
    doubted_before: u64,
    health: Health,
    closed: bool,
    /// How many erasures there have been, and the latest of them, newest last.
    erasures: (u32, Vec<Pattern>),

    memory: Memory,
    generations: Generations,
    groups: Map<Key, Group>,
    group_of_call: Map<CallId, Key>,
    group_of_flight: Map<TaskId, Key>,
    store_tasks: Map<TaskId, StoreTask>,
    backlog: Backlog,
    counters: Counters,

    releases: Releases,
    effects: Vec<Effect>,
    /// Holds the key of the current lookup, so that a hit allocates nothing.
    key: Canonical,
}

impl Engine {
    /// An empty cache. `seed` is its only source of randomness, and must differ between caches.
    pub fn new(mut options: Options, seed: Hash) -> Self {
        let hasher = Seed::derive(&seed);
        Self {
            salt: options.salt.take().unwrap_or_else(|| hex(&framed("salt", &[&seed]))),
            seed,
            now: Instant::default(),
            real: 0.0,
            sequence: 0,
            last_task: 0,
            doubted_before: 0,
            health: Health::default(),
            closed: false,
            erasures: (0, Vec::new()),
            memory: Memory::new(&options, hasher),
            generations: Generations::new(hasher),
            groups: hasher.map(),
            group_of_call: hasher.map(),
            group_of_flight: hasher.map(),
            store_tasks: hasher.map(),
            backlog: Backlog::new(hasher),
            counters: Counters::default(),
            releases: Releases::default(),
            effects: Vec::new(),
            key: Canonical::default(),
            options,
        }
    }

    /// Applies one event, and gives what the host must do, in order.
    pub fn step(&mut self, now: Instant, event: Event) -> Vec<Effect> {
        self.set_time(now);
        match event {
            Event::Begin { call, endpoint, ask } => self.begin(call, endpoint, ask),
            Event::Aborted { call } => self.abort(call),
            Event::TakeoverDue { call, progress } => self.take_over(call, progress),
            Event::Proceed { call } => self.proceed(call),
            Event::Validated { call, failure } => self.validated(call, failure),
            Event::Sending { task } => self.sending(task),
            Event::Resent { task } => self.resent(task),
            Event::Replied { task, body, text } => self.replied(task, body, text),
            Event::Repeated { task, body, text } => {
                self.replied_in_part(task, body, text, Page::Changes)
            }
            Event::Outlined { task, body, text, size } => {
                self.replied_in_part(task, body, text, Page::Outline(size))
            }
            Event::Shown { call, text } => self.shown(call, text),
            Event::SendFailed { task, code, shareable } => self.send_failed(task, code, shareable),
            Event::Locked { task } => self.locked(task),
            Event::StoreAnswered { task, outcome, waited } => {
                self.store_answered(task, outcome, waited)
            }
            Event::WroteLate { key } => self.forget(vec![key.into()]),
            Event::Observed { endpoint, evidence } => self.observed(endpoint, evidence),
            Event::Invalidate { namespace, method, uri } => self.invalidate(namespace, method, uri),
            Event::Settle { call } => self.settle(call),
            Event::Clear { call, namespace, partition } => self.clear(call, namespace, partition),
            Event::Rotate { call, endpoint, partition } => self.rotate(call, endpoint, partition),
            Event::TabMessage { keys, written } => self.hear_tab(keys, written),
            Event::Resumed => self.doubted_before = self.mark().sequence,
            Event::Flush => self.flush(),
            Event::Close => self.close(),
        }
        self.memory.evict(self.now);
        self.effects.extend(self.releases.take().into_iter().map(|body| Effect::Release { body }));
        std::mem::take(&mut self.effects)
    }

    /// The counters, and the size of memory now.
    pub fn counters(&self) -> Counters {
        Counters {
            entries: self.memory.entries(),
            bytes: self.memory.bytes(),
            ..self.counters.clone()
        }
    }

    /// Whether no call, fetch or store operation is under way.
    pub fn is_idle(&self) -> bool {
        self.groups.is_empty()
            && self.group_of_call.is_empty()
            && self.group_of_flight.is_empty()
            && self.store_tasks.is_empty()
    }

    /// Counts memory again from its entries, and tells whether the running totals and limits hold.
    pub fn books_balance(&self) -> bool {
        self.memory.books_balance()
    }

    fn set_time(&mut self, now: Instant) {
        self.real = now.steady;
        self.now = Instant {
            wall: now.wall,
            steady: if self.options.own_clock { now.wall } else { now.steady },
        };
    }

    /// The next place in this engine's history.
    fn mark(&mut self) -> Mark {
        self.sequence += 1;
        Mark { sequence: self.sequence, at: self.now }
    }

    fn new_task(&mut self) -> TaskId {
        self.last_task = self.last_task.wrapping_add(1);
        self.last_task
    }

    fn grain(&self) -> Grain {
        if self.options.store { Grain::Buckets } else { Grain::Exact }
    }

    fn emit(&mut self, effect: Effect) {
        self.effects.push(effect);
    }
}
