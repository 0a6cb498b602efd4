//! Brings the store up to date before an answer. It prints nothing and ships nothing.

mod at_once;
mod opening;
mod reading;

pub use at_once::{Migrating, run_detached, store_at_once, store_soon};
pub use opening::{Freshness, Opened, open_for_report, open_to_write};
pub use reading::{CaughtUp, read_all, run, run_as_reader};
