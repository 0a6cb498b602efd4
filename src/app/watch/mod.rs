//! Keeps a watcher going through new settings, faults, a replaced store and an upgrade.

mod quiet;
mod run;
mod service;
mod stand_in;

pub use service::serve;
pub use stand_in::follow_in_background;
