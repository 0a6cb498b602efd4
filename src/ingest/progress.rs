//! Lets another thread follow a pass, and end it early.

use std::sync::atomic::{AtomicBool, AtomicU64};

#[derive(Default)]
pub struct Progress {
    /// Bytes of the changed files that are dealt with.
    pub done: AtomicU64,
    pub stop: AtomicBool,
}
