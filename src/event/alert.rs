//! A warning that the watcher raised.

use minicbor::{Decode, Encode};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::time::Time;

/// The watcher warns of something. It holds no transcript text, and belongs to the session whose
/// work set it off.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Encode, Decode)]
pub struct Alert {
    #[n(0)]
    pub reason: AlertReason,
    /// One line for people.
    #[n(1)]
    pub message: String,
    /// The percentage of a budget or a limit that was reached.
    #[n(2)]
    pub threshold: Option<f64>,
    #[n(3)]
    pub used_percent: Option<f64>,
    /// In the budget's period, or in the session's last quarter of an hour.
    #[n(4)]
    pub spent_usd: Option<f64>,
    #[n(5)]
    pub budget_usd: Option<f64>,
    /// A budget's `day`, `week` or `month`.
    #[n(6)]
    pub per: Option<String>,
    /// When the budget or the limit starts anew.
    #[n(7)]
    pub resets_at: Option<Time>,
    #[n(8)]
    pub limit_id: Option<String>,
    #[n(9)]
    pub window_minutes: Option<u64>,
    /// What a busy quarter of an hour usually costs this user.
    #[n(10)]
    pub usual_usd: Option<f64>,
    /// The tool whose call keeps failing.
    #[n(11)]
    pub tool: Option<String>,
    #[n(12)]
    pub failures: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema, Encode, Decode)]
#[serde(rename_all = "snake_case")]
#[cbor(index_only)]
pub enum AlertReason {
    /// A budget reached a threshold.
    #[n(0)]
    Budget,
    /// A plan's limit reached a threshold.
    #[n(1)]
    Limit,
    /// A session spends far faster than its user usually does.
    #[n(2)]
    Burn,
    /// A session repeats a call that fails.
    #[n(3)]
    FailingCall,
    /// The sample of `argos budget --test`, which is never stored.
    #[default]
    #[n(4)]
    Test,
}
