//! What the benchmarks share.

pub mod history;
pub mod live;
#[allow(unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/cli/support/mod.rs"]
pub mod support;
