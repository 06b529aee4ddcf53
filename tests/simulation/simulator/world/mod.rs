//! Everything around the engines. `users` act, `host` performs effects as `pkg/driver` does, and
//! the other modules are what the host talks to.

/// Adds a line to the trace, if one is being kept.
macro_rules! trace {
    ($world:expr, $($line:tt)*) => {
        if let Some(trace) = &mut $world.trace {
            trace.push_str(&format!("{:>6} {}\n", $world.clock.steady, format_args!($($line)*)));
        }
    };
}

mod bodies;
mod callers;
mod clock;
mod connection;
mod describe;
mod host;
mod listener;
mod locks;
mod lookups;
mod network;
mod operation;
mod refreshes;
mod server;
mod signals;
mod slow_reads;
mod storage;
mod store;
mod tab;
mod tool_calls;
mod users;

use fastrand::Rng;
use mcp_cache::engine::Event;

use super::Schedule;
use super::history::History;
use super::setup::Setup;

/// A way for the world to break a rule on purpose, to show that a checker notices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sabotage {
    HideCredential,
    SlowClock,
    IgnoreDeletes,
    KeepErasedRecords,
    HideNotifications,
    SwapPlan,
    RefreshFromCache,
    DropTimers,
    StretchTimeouts,
    LeakBodies,
    LeakLocks,
    HideStaleLabel,
    StretchStaleness,
    HideConnections,
    HideStreams,
    HideServerInfo,
    HideStatuses,
    HideFetchedTools,
    ForgetRedefinitions,
    ForceRefreshes,
    DropRetries,
}

pub struct World {
    rng: Rng,
    setup: Setup,
    sabotage: Option<Sabotage>,
    clock: clock::Clock,
    history: History,
    trace: Option<String>,

    /// These three share their indexes with the history's.
    tabs: Vec<tab::Tab>,
    ports: Vec<tab::Port>,
    callers: Vec<callers::Caller>,
    /// The catalogs that users may plan against, oldest first.
    catalogs: Vec<tool_calls::Catalog>,

    users: users::Users,
    server: server::Server,
    store: store::Store,
    operations: Vec<operation::Operation>,
    locks: Vec<locks::Ticket>,
}

impl World {
    pub fn new(Schedule { seed, sabotage }: Schedule, traced: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            setup: Setup::draw(&mut rng),
            rng,
            sabotage,
            clock: clock::Clock::new(),
            history: History::default(),
            trace: traced.then(String::new),
            tabs: Vec::new(),
            ports: Vec::new(),
            callers: Vec::new(),
            catalogs: Vec::new(),
            users: users::Users::default(),
            server: server::Server::default(),
            store: store::Store::default(),
            operations: Vec::new(),
            locks: Vec::new(),
        }
    }

    pub fn run(mut self) -> (History, String) {
        trace!(self, "{:?}", self.setup);
        for _ in 0..self.setup.tabs {
            self.open_tab();
        }
        self.plan_actions();
        self.run_until_quiet();
        self.wind_down();
        (self.history, self.trace.unwrap_or_default())
    }

    /// The store recovers, every tab finishes its deletions and closes, and what is left is counted.
    fn wind_down(&mut self) {
        trace!(self, "all is quiet");
        (self.setup.store_faults, self.setup.stragglers, self.setup.store_latency) = (0, 0, 1);
        for id in 0..self.callers.len() {
            let is_open = self.is_open(id);
            let call = &mut self.history.calls[id];
            call.stranded = is_open && !call.vanished;
        }
        for id in 0..self.callers.len() {
            self.abort(id);
        }
        self.run_until_quiet();
        self.history.idle_until = self.clock.now().tick;
        if self.history.store_misbehaved && self.setup.store {
            self.try_recovered_store();
        }
        for tab in self.running_tabs() {
            self.step(tab, Event::Flush);
        }
        self.run_until_quiet();
        for tab in self.running_tabs() {
            self.audit(tab);
            self.step(tab, Event::Close);
            self.history.tabs[tab].locks_left = self.locks_of(tab);
        }
        self.history.rows_left = self.store.origins();
    }

    fn sabotages(&self, sabotage: Sabotage) -> bool {
        self.sabotage == Some(sabotage)
    }
}
