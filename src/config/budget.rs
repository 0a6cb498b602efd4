//! `[[budget]]`. Each value is checked as it is read, so that an error has its line.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use toml::Spanned;

/// The percentages that a plan's limit warns at, and a budget that names none.
pub const USUAL_THRESHOLDS: [f64; 2] = [80.0, 100.0];

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    pub per: Per,
    #[serde(deserialize_with = "amount")]
    pub usd: f64,
    #[serde(default, deserialize_with = "project")]
    pub project: Option<String>,
    /// With its place in the file, since only a higher layer knows the agents.
    pub agent: Option<Spanned<String>>,
    /// The percentages to warn at, the lowest first.
    #[serde(default = "usual_thresholds", deserialize_with = "thresholds")]
    pub at: Vec<f64>,
}

/// A period of the calendar. A week begins on Monday.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Per {
    Day,
    Week,
    Month,
}

fn usual_thresholds() -> Vec<f64> {
    USUAL_THRESHOLDS.to_vec()
}

fn is_positive(number: f64) -> bool {
    number.is_finite() && number > 0.0
}

fn amount<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let usd = f64::deserialize(deserializer)?;
    if !is_positive(usd) {
        return Err(Error::custom("a budget's `usd` must be more than 0"));
    }
    Ok(usd)
}

fn project<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let name = String::deserialize(deserializer)?;
    if matches!(name.trim(), "" | ".") || name.starts_with(['/', '~']) {
        return Err(Error::custom(
            "a budget's `project` must be a name from `argos usage --by project`",
        ));
    }
    Ok(Some(name))
}

fn thresholds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
    let mut percentages = Vec::<f64>::deserialize(deserializer)?;
    // Below 1 it is surely a share, such as 0.8 for 80%.
    let is_percentage = |number: &f64| number.is_finite() && *number >= 1.0;
    if !percentages.iter().all(is_percentage) {
        return Err(Error::custom(
            "a budget's `at` must be percentages of 1 or more, such as [80, 100]",
        ));
    }
    percentages.sort_by(f64::total_cmp);
    percentages.dedup();
    Ok(percentages)
}
