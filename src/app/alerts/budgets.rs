//! The rule for a budget that reaches a threshold.

use anyhow::Result;

use super::news::{Finding, News};
use crate::config::Budget;
use crate::event::{AgentName, Alert, AlertReason, Event, Id, Kind};
use crate::report::Filter;

pub fn check(news: &News, budget: &Budget) -> Result<Vec<Finding>> {
    let reports = news.reports;
    let filter = budget.filter(&reports.now)?;
    let counts = |event: &&Event| {
        event.body.kind() == Kind::Usage
            && filter.covers(event.time)
            && filter.admits(&event.context)
    };
    let Some(request) = news.events.iter().rfind(counts) else {
        return Ok(Vec::new());
    };
    let status = reports.budget(budget)?;
    // The period goes by its date, which stays the same when the machine changes its time zone.
    let zone = reports.now.time_zone();
    let first_day = zone.to_datetime(status.started_at.timestamp()).date();
    let project = budget.project.as_deref().unwrap_or_default();
    let period_id = Id::of("budget alert")
        .with(budget.per.to_string())
        .with(project.to_ascii_lowercase())
        .with(status.agent.as_ref().map_or("", AgentName::as_str))
        .with_number(budget.usd.to_bits())
        .with(first_day.to_string());
    let history = Filter {
        until: Some(news.watched_since.max(status.started_at)),
        ..filter.clone()
    };
    let mut findings = Vec::new();
    for &threshold in &budget.at {
        let id = period_id.with_number(threshold.to_bits());
        if status.used_percent < threshold
            || reports.store.has_alert(id)?
            || budget.percent_used_by(&reports.totals(&history)?) >= threshold
        {
            continue;
        }
        let alert = Alert {
            reason: AlertReason::Budget,
            message: status.sentence(&reports.now),
            threshold: Some(threshold),
            used_percent: Some(status.used_percent),
            spent_usd: status.spent_usd,
            budget_usd: Some(budget.usd),
            per: Some(budget.per.to_string()),
            resets_at: Some(status.resets_at),
            ..Alert::default()
        };
        let context = request.context.clone();
        findings.push(Finding { id, context, alert });
    }
    Ok(findings)
}
