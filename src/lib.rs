//! argos tells what coding agents did and what it cost, from the transcripts that they already write.
//!
//! `docs/architecture.md` maps the modules. Each imports only from lower layers.

// The benchmarks, the fuzzers and the contract suite need these. All else is private, so that
// dead code shows.
pub mod agents;
pub mod config;
pub mod event;
pub mod json;
pub mod os;
pub mod privacy;
pub mod source;

mod app;
mod cli;
mod http;
mod ingest;
mod mcp;
mod model;
mod present;
mod pricing;
mod project;
mod report;
mod sinks;
mod store;
mod team;
mod ui;

pub use cli::main;
// Its test cannot wait as long as the command does.
pub use team::login;

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
