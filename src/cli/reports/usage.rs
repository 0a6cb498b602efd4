//! `argos usage`.

use anyhow::Result;

use super::filters::Filters;
use super::output::{Format, Limit};
use super::usage_table::{self, Setting};
use crate::cli::App;
use crate::report::Depth;
use crate::report::usage::Key;

/// Tokens and cost, by day or by any other keys
#[derive(clap::Args)]
#[command(
    after_help = "Costs are estimates at API prices. A week begins on Monday; a block is a 5-hour billing window.

Examples:
  argos usage --since 7d
  argos usage --by month,model
  argos usage --by turn --project .      the costliest turns here, and why
  argos usage --by block --since today   with the burn rate of the current one
  argos usage --by project --since 2026-12 --until 2026-12 --csv"
)]
pub struct Arguments {
    /// What to group by; several keys are separated by commas
    #[arg(long, value_name = "KEY", value_delimiter = ',', default_value = "day")]
    by: Vec<Key>,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    limit: Limit,
}

pub fn run(app: &App, Arguments { by, filters, format, limit }: Arguments) -> Result<()> {
    let (reports, filter) = filters.open(app)?;
    let usage = reports.usage(&filter, &by)?;
    if usage.rows.is_empty() {
        filters.explain_empty(app, (&reports, &filter), "requests", |filter| {
            Ok(!reports.usage(filter, &[])?.rows.is_empty())
        })?;
    }
    let is_ranked = by.iter().any(|key| key.depth() == Depth::Turns);
    let setting = Setting {
        now: &reports.now,
        ids: Some(&reports.ids),
        config_file: app.home.config_file(),
        limit: limit.rows(&format, if is_ranked { 20 } else { usize::MAX }),
        keeps_last: by[0].is_time(),
    };
    usage_table::print(usage, &format, &setting)
}
