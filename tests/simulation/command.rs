//! The command line of `npm run simulate`.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use crate::simulator::{Schedule, checkers};

const USAGE: &str = "usage: npm run simulate -- [--count N] [--from SEED] [--checker NAME]
       npm run simulate -- --trace SEED";

/// The seed being run, for the report of a panic.
static SEED: AtomicU64 = AtomicU64::new(0);

pub fn run(mut args: impl Iterator<Item = String>) -> Result<(), String> {
    let (mut from, mut count, mut traced, mut chosen) = (0, 100_000, false, checkers::ALL.to_vec());
    while let Some(flag) = args.next() {
        let value = args.next().ok_or(USAGE)?;
        let number = || value.parse::<u64>().map_err(|_| format!("{flag} takes a whole number"));
        match flag.as_str() {
            "--from" => from = number()?,
            "--count" => count = number()?,
            "--trace" => (from, count, traced) = (number()?, 1, true),
            "--checker" => chosen = vec![checkers::named(&value).ok_or_else(unknown_checker)?],
            _ => return Err(USAGE.into()),
        }
    }
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report_panic(panic);
        eprintln!("seed {} panics", SEED.load(Ordering::Relaxed));
    }));

    let (started, mut calls) = (Instant::now(), 0);
    for seed in (0..count).map(|offset| from.wrapping_add(offset)) {
        SEED.store(seed, Ordering::Relaxed);
        let schedule = Schedule { seed, sabotage: None };
        let history = schedule.run();
        schedule.judge(&history, &chosen)?;
        calls += history.calls.len();
        if traced {
            println!("{}", schedule.trace());
        }
    }
    let seconds = started.elapsed().as_secs_f64();
    println!("{count} schedules from seed {from}, with {calls} calls, passed in {seconds:.0} s");
    Ok(())
}

fn unknown_checker() -> String {
    let names: Vec<_> = checkers::ALL.iter().map(|checker| checker.name).collect();
    format!("--checker takes one of {}", names.join(", "))
}
