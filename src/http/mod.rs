//! One HTTP client, and what the answers to it mean.

pub mod clickhouse;
pub mod client;
mod failure;

pub use failure::Failure;
