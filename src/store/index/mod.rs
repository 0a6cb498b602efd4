//! What the model makes of the log: sessions, turns, groups of requests, and sums over time.
//!
//! It is written in the transaction of its events, and can always be rebuilt from the log.

mod load;
mod rebuild;
mod sites;
mod sums;
mod update;

pub use load::{Scope, count_roots, groups_in, latest, origins, sessions, with_turns};
pub use rebuild::{rebuild, rebuild_sessions, remove_unused_sites};
pub use sites::Sites;
pub use sums::{quarters_before, sums};
pub use update::update;
