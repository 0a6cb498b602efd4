//! What a failed request means for the one who sent it.

use std::time::Duration;

/// Why a batch did not arrive.
#[derive(Debug)]
pub enum Failure {
    /// It may work later.
    Retry {
        reason: String,
        after: Option<Duration>,
    },
    /// It will work once a person has mended access or settings. Nothing is dropped.
    Paused(String),
    /// Something in this batch will never be accepted.
    Refused(String),
}
