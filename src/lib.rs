//! argos tells what coding agents did and what it cost, from the transcripts that they already write.
//!
//! Data flows one way: [`tail`] yields lines, [`agents`] turns them into [`event`]s with their text
//! [`mask`]ed, [`ingest`] drives that into the [`store`], and [`ship`] and the [`cli`] read from there.

pub mod agents;
pub mod cli;
pub mod config;
pub mod event;
pub mod health;
pub mod hook;
pub mod human;
pub mod ingest;
pub mod json;
pub mod lock;
pub mod mask;
pub mod platform;
pub mod pricing;
pub mod project;
pub mod report;
pub mod service;
pub mod ship;
pub mod store;
pub mod tail;
pub mod team;
pub mod ui;
pub mod when;

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
