//! argos tells what coding agents did and what it cost, from the transcripts that they already write.
//!
//! `docs/architecture.md` maps the modules. Each imports only from lower layers.

pub mod agents;
pub mod app;
pub mod cli;
pub mod config;
pub mod event;
pub mod http;
pub mod ingest;
pub mod json;
pub mod model;
pub mod os;
pub mod present;
pub mod pricing;
pub mod privacy;
pub mod project;
pub mod report;
pub mod sinks;
pub mod source;
pub mod store;
pub mod team;
pub mod ui;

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
