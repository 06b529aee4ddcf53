//! The quick run of the simulation, and proof that its checkers can fail.
#![cfg(not(target_arch = "wasm32"))]

mod simulator;

use mcp_cache::rules::reason::Reason;
use simulator::{Sabotage, Schedule, checkers};

const QUICK_SEEDS: u64 = 4000;

/// Runs a schedule under every checker, and gives the reason codes that it reached.
fn pass(seed: u64) -> Vec<Reason> {
    let schedule = Schedule { seed, sabotage: None };
    let history = std::panic::catch_unwind(|| schedule.run())
        .unwrap_or_else(|_| panic!("seed {seed} panics"));
    schedule.judge(&history, checkers::ALL).unwrap_or_else(|failure| panic!("{failure}"));
    history.reasons
}

#[test]
fn the_quick_seeds_pass_and_reach_every_reason() {
    let mut unreached = Reason::ALL.to_vec();
    for reached in (0..QUICK_SEEDS).map(pass) {
        unreached.retain(|reason| !reached.contains(reason));
    }
    assert_eq!(unreached, []);
}

#[test]
fn a_seed_always_gives_the_same_schedule() {
    for seed in 0..50 {
        let schedule = Schedule { seed, sabotage: None };
        assert_eq!(schedule.trace(), schedule.trace(), "seed {seed}");
    }
}

#[test]
fn each_checker_notices_a_host_that_breaks_its_rule() {
    let proofs = [
        ("authority", Sabotage::HideCredential),
        ("lifetime", Sabotage::SlowClock),
        ("lifetime", Sabotage::HideStaleLabel),
        ("stale", Sabotage::StretchStaleness),
        ("refreshes", Sabotage::ForceRefreshes),
        ("servers", Sabotage::HideServerInfo),
        ("deletions", Sabotage::DropRetries),
        ("evidence", Sabotage::HideConnections),
        ("evidence", Sabotage::HideStreams),
        ("plans", Sabotage::ForgetRedefinitions),
        ("catalogs", Sabotage::HideFetchedTools),
        ("sessions", Sabotage::HideStatuses),
        ("invalidation", Sabotage::IgnoreDeletes),
        ("erasure", Sabotage::KeepErasedRecords),
        ("lists", Sabotage::HideNotifications),
        ("fence", Sabotage::SwapPlan),
        ("modes", Sabotage::RefreshFromCache),
        ("liveness", Sabotage::DropTimers),
        ("liveness", Sabotage::StretchTimeouts),
        ("books", Sabotage::LeakBodies),
        ("books", Sabotage::LeakLocks),
    ];
    assert!(
        checkers::ALL.iter().all(|checker| proofs.iter().any(|(name, _)| *name == checker.name))
    );
    for (name, sabotage) in proofs {
        let check = checkers::named(name).expect("a checker").check;
        let fails = |seed| check(&Schedule { seed, sabotage: Some(sabotage) }.run()).is_err();
        assert!((0..QUICK_SEEDS).any(fails), "the {name} checker misses {sabotage:?}");
    }
}
