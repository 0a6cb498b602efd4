//! The one schedule for trying again.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

/// Endless delays that double from `first` to `longest`. Each is cut by up to half at random, so
/// that machines which failed together do not come back together.
pub fn retry_delays(first: Duration, longest: Duration) -> impl Iterator<Item = Duration> + Send {
    // The jitter adds up to as much again.
    ExponentialBuilder::new()
        .with_min_delay(first / 2)
        .with_max_delay(longest / 2)
        .with_jitter()
        .without_max_times()
        .build()
}
