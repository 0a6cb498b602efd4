//! `argos usage`.

use anyhow::{Context, Result, bail};

use super::filters::Filters;
use super::output::{Format, Limit};
use super::usage_output::{self, Layout};
use crate::cli::app::App;
use crate::cli::text::note;
use crate::cli::values;
use crate::pricing::Prices;
use crate::report::fleet::{self, Question};
use crate::report::usage::{Key, Usage};
use crate::report::{Condition, Reports};

/// Tokens and cost, by day or by any other keys
#[derive(clap::Args)]
#[command(
    after_help = "Costs are estimates at API prices. A week begins on Monday; a block is a 5-hour billing window.

Examples:
  argos usage --since 7d
  argos usage --by month,model
  argos usage --by turn --project .      the costliest turns here, and why
  argos usage --by pr --project .        what each pull request cost
  argos usage --by block --since today   with the burn rate of the current one
  argos usage --by project --since 2026-12 --until 2026-12 --csv
  argos usage --from fleet --by user     everyone who ships to a ClickHouse sink"
)]
pub struct Arguments {
    /// What to group by; several keys are separated by commas
    #[arg(long, value_name = "KEY", value_delimiter = ',', default_value = "day", value_parser = values::one_of::<Key>())]
    by: Vec<Key>,
    /// Ask this ClickHouse sink instead of this machine; it can also group by user, host and team
    #[arg(long, value_name = "SINK")]
    from: Option<String>,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    limit: Limit,
}

pub fn run(app: &App, arguments: Arguments) -> Result<()> {
    let Arguments {
        by,
        from,
        filters,
        format,
        limit,
    } = arguments;
    let is_ranked = by.iter().any(|key| key.needs_turns());
    let mut layout = Layout {
        now: &filters.query().now()?,
        reports: None,
        config_file: app.home.config_file(),
        limit: limit.rows(&format, if is_ranked { 20 } else { usize::MAX }),
        keeps_last: by[0].is_time(),
    };
    if let Some(sink) = from {
        return usage_output::print(of_fleet(app, &sink, &by, &filters)?, &format, &layout);
    }
    if let Some(key) = by.iter().find(|key| key.is_label()) {
        bail!(
            "`--by {}` compares the machines that ship to a ClickHouse sink. Add --from and its name",
            key.name()
        );
    }
    let (reports, filter) = filters.open(app)?;
    let mut usage = reports.usage(
        &filter,
        &by,
        if layout.keeps_last {
            usize::MAX
        } else {
            layout.limit
        },
    )?;
    if usage.rows.is_empty() {
        let has_rows = |filter: &_| Ok(!reports.usage(filter, &[], 1)?.rows.is_empty());
        filters.explain_empty(app, &reports, &filter, "requests", has_rows)?;
    }
    if by.contains(&Key::Month) {
        usage.plans = reports.plan_months(&filter, &app.config()?.plans)?;
    }
    layout.reports = Some(&reports);
    usage_output::print(usage, &format, &layout)
}

fn of_fleet(app: &App, sink: &str, by: &[Key], filters: &Filters) -> Result<Usage> {
    if filters.pr.is_some() {
        bail!("only this machine can bill a pull request. Leave out --from, or use --branch");
    }
    let config = app.config()?;
    let settings = config.sink(sink)?;
    let query = filters.query();
    let now = query.now()?;
    let filter = query.filter_without_session(&now)?;
    let session = match query.session {
        // It is this machine's last. Any other start may name a session of another.
        Some(start) if start == "last" => Some(
            Reports::new(app.synced_store(&config)?, Prices::default(), now.clone())
                .resolve(&start)?,
        ),
        start => start,
    };
    let ask = |by, filter: &_| {
        let question = Question {
            by,
            filter,
            session: session.as_deref(),
            zone: now.time_zone(),
        };
        fleet::usage(settings, &question).with_context(|| format!("cannot ask the sink {sink}"))
    };
    let usage = ask(by, &filter)?;
    if usage.rows.is_empty() {
        let mut conditions =
            filter.conditions_that_empty(|filter| Ok(!ask(&[], filter)?.rows.is_empty()))?;
        if session.is_some() {
            conditions.push(Condition::Session);
        }
        let flags: Vec<_> = conditions
            .into_iter()
            .map(|condition| filters.flag(condition))
            .collect();
        if flags.is_empty() {
            note(format_args!(
                "No requests in {sink}. `argos backfill` ships this machine's."
            ));
        } else {
            note(format_args!(
                "No requests in {sink} with {}.",
                flags.join(" and ")
            ));
        }
    }
    if !usage.unpriced.is_empty() {
        note(
            "A request is priced by the machine that ships it. Add missing prices there, and run `argos sinks resend`.",
        );
    }
    Ok(usage)
}
