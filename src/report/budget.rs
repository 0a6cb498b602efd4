//! How much of each budget is spent.

use std::ops::Range;

use anyhow::Result;
use jiff::{ToSpan, ZonedDateTime};
use serde::Serialize;

use super::filter::Filter;
use super::reports::Reports;
use super::totals::Totals;
use crate::agents;
use crate::config::{Budget, Per, USUAL_THRESHOLDS};
use crate::event::{AgentName, Time};
use crate::pricing::rounded;

/// A budget in its present period.
#[derive(Serialize)]
pub struct BudgetStatus {
    pub per: Per,
    pub project: Option<String>,
    pub agent: Option<AgentName>,
    pub usd: f64,
    /// Absent if none of its requests has a price.
    pub spent_usd: Option<f64>,
    /// Below 0 once it is over.
    pub left_usd: f64,
    pub used_percent: f64,
    /// An estimate of what is spent by the period's end, at the pace so far.
    pub projected_usd: f64,
    #[serde(rename = "over")]
    pub is_over: bool,
    /// It has reached its lowest threshold.
    #[serde(rename = "close")]
    pub is_close: bool,
    /// These are missing from what is spent.
    pub unpriced_requests: i64,
    pub started_at: Time,
    pub resets_at: Time,
    #[serde(skip)]
    pub totals: Totals,
}

impl Budget {
    /// The requests that count against it in the period that holds `now`.
    pub fn filter(&self, now: &ZonedDateTime) -> Result<Filter> {
        let period = period(self.per, now)?;
        let agent = self.agent.as_ref().map(|name| name.get_ref().as_str());
        Ok(Filter {
            since: Some(period.start),
            until: Some(period.end),
            project: self.project.clone(),
            agent: agent.map(agents::parse_name).transpose()?,
            ..Filter::default()
        })
    }

    pub fn percent_used_by(&self, totals: &Totals) -> f64 {
        rounded(100.0 * totals.cost_usd / self.usd)
    }
}

fn period(per: Per, now: &ZonedDateTime) -> Result<Range<Time>> {
    let today = now.date();
    let days_since_monday = i64::from(today.weekday().to_monday_zero_offset());
    let (first_day, length) = match per {
        Per::Day => (today, 1.day()),
        Per::Week => (today.checked_sub(days_since_monday.days())?, 1.week()),
        Per::Month => (today.first_of_month(), 1.month()),
    };
    let zone = now.time_zone();
    let start = first_day.to_zoned_datetime(zone.clone())?;
    let next_first_day = first_day.checked_add(length)?;
    let end = next_first_day.to_zoned_datetime(zone.clone())?;
    Ok(start.timestamp().into()..end.timestamp().into())
}

impl Reports {
    pub fn budget(&self, budget: &Budget) -> Result<BudgetStatus> {
        let period = period(budget.per, &self.now)?;
        let filter = budget.filter(&self.now)?;
        let totals = self.totals(&filter)?;
        let spent = rounded(totals.cost_usd);
        let used_percent = budget.percent_used_by(&totals);
        // The first minutes say nothing of a pace.
        let elapsed = self.time().since(period.start).max(Time::HOUR as u64);
        let length = period.end.since(period.start);
        let is_over = spent > budget.usd;
        let lowest_threshold = *budget.at.first().unwrap_or(&USUAL_THRESHOLDS[0]);
        Ok(BudgetStatus {
            per: budget.per,
            project: filter.project,
            agent: filter.agent,
            usd: budget.usd,
            spent_usd: totals.cost().map(rounded),
            left_usd: rounded(budget.usd - spent),
            used_percent,
            projected_usd: rounded(spent * length as f64 / elapsed as f64),
            is_over,
            is_close: is_over || used_percent >= lowest_threshold,
            unpriced_requests: totals.unpriced_requests,
            started_at: period.start,
            resets_at: period.end,
            totals,
        })
    }

    /// The budgets that have reached their lowest threshold, the fullest first.
    pub fn close_budgets(&self, budgets: &[Budget]) -> Result<Vec<BudgetStatus>> {
        let statuses = budgets.iter().map(|budget| self.budget(budget));
        let mut statuses = statuses.collect::<Result<Vec<_>>>()?;
        statuses.retain(|status| status.is_close);
        statuses.sort_by(|a, b| b.used_percent.total_cmp(&a.used_percent));
        Ok(statuses)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_follow_the_local_calendar() {
        // A Sunday, on which the clocks go back.
        let now = "2026-11-01T12:00[America/New_York]".parse().unwrap();
        let text = |per| {
            let period = period(per, &now).unwrap();
            format!(
                "{:.0} {:.0}",
                period.start.timestamp(),
                period.end.timestamp()
            )
        };
        assert_eq!(text(Per::Day), "2026-11-01T04:00:00Z 2026-11-02T05:00:00Z");
        assert_eq!(text(Per::Week), "2026-10-26T04:00:00Z 2026-11-02T05:00:00Z");
        assert_eq!(
            text(Per::Month),
            "2026-11-01T04:00:00Z 2026-12-01T05:00:00Z"
        );
    }
}
