//! The `[plans]` table: what subscriptions cost.

use serde::Deserialize;

/// US dollars a month.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub struct PlanPrice(pub f64);

impl TryFrom<f64> for PlanPrice {
    type Error = &'static str;

    fn try_from(dollars: f64) -> Result<PlanPrice, Self::Error> {
        if dollars.is_finite() && dollars >= 0.01 {
            Ok(PlanPrice(dollars))
        } else {
            Err("a plan's price is its US dollars a month, and more than 0")
        }
    }
}
