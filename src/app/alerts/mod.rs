//! Warnings while there is still time to act.
//!
//! One consumer, the `raiser`, holds new events against four rules and stores an `alert` event for
//! what they find. Its id comes from the threshold and the period, so it is stored once. Each
//! `channel` is a consumer of those events, as a sink is.

mod budgets;
mod burn;
mod channel;
mod failing_calls;
mod limits;
mod news;
mod notifier;
mod program;
mod raiser;
mod webhook;

pub use channel::Channel;
pub use notifier::{notifiers, send_sample};
pub use raiser::raiser;
