//! How each session's context grew, and what it cost to carry each part of it.
//! `docs/pricing.md` explains the estimate.

mod carry;
mod history;
mod read;

pub use history::{Addition, Asked, Call, History, Request};
