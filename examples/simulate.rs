//! Runs many schedules of the simulation, or prints the trace of one. See docs/simulation.md.

#[cfg(not(target_arch = "wasm32"))]
#[path = "../tests/simulation/command.rs"]
mod command;
#[cfg(not(target_arch = "wasm32"))]
#[path = "../tests/simulation/simulator/mod.rs"]
#[allow(dead_code, unused_imports, reason = "only the tests sabotage the world")]
mod simulator;

fn main() {
    #[cfg(not(target_arch = "wasm32"))]
    if let Err(failure) = command::run(std::env::args().skip(1)) {
        eprintln!("{failure}");
        std::process::exit(1);
    }
}
