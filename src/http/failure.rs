//! What a failed request means for the one who sent it.

use std::time::Duration;

/// Why a request did not arrive.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// It may work later.
    #[error("{reason}")]
    Retry {
        reason: String,
        after: Option<Duration>,
    },
    /// It will work once a person has mended access or settings. Nothing is dropped.
    #[error("{0}")]
    Paused(String),
    /// Something in this request will never be accepted.
    #[error("{0}")]
    Rejected(String),
}
