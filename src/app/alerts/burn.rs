//! The rule for a session that spends far faster than its user usually does.

use std::collections::BTreeMap;

use anyhow::Result;

use super::news::{Finding, News};
use crate::event::{Alert, AlertReason, Event, Id, Kind};
use crate::model::QUARTER;
use crate::present::format::dollars;
use crate::pricing::rounded;
use crate::report::Filter;

/// How many times as much as a busy quarter of an hour is too much.
const FACTOR: f64 = 3.0;
/// Less than this in a quarter of an hour is never worth an interruption.
const LEAST_USD: f64 = 2.0;

pub fn check(news: &News) -> Result<Vec<Finding>> {
    let mut latest_requests = BTreeMap::new();
    for event in news.events {
        if event.body.kind() == Kind::Usage {
            latest_requests.insert(event.context.root(), event);
        }
    }
    let mut findings = Vec::new();
    for request in latest_requests.into_values() {
        findings.extend(check_session(news, request)?);
    }
    Ok(findings)
}

/// The cheaper questions come first.
fn check_session(news: &News, request: &Event) -> Result<Option<Finding>> {
    let reports = news.reports;
    let root = request.context.root();
    let zone = reports.now.time_zone();
    let day = zone.to_datetime(request.time.timestamp()).date();
    let id = Id::of("burn alert").with(root).with(day.to_string());
    let since = request.time.plus(-QUARTER).max(news.watched_since);
    let of_all_sessions = Filter {
        since: Some(since.floor(QUARTER)),
        ..Filter::default()
    };
    if reports.store.has_alert(id)? || reports.totals(&of_all_sessions)?.cost_usd < LEAST_USD {
        return Ok(None);
    }
    let of_session = Filter {
        since: Some(since),
        until: Some(request.time.plus(1)),
        sessions: Some(reports.with_subagents(root)?),
        ..Filter::default()
    };
    let spent = reports.totals(&of_session)?.cost_usd;
    if spent < LEAST_USD {
        return Ok(None);
    }
    let usual = reports.busy_quarter_usd()?;
    let Some(usual) = usual.filter(|usual| spent >= FACTOR * usual) else {
        return Ok(None);
    };
    let alert = Alert {
        reason: AlertReason::Burn,
        message: format!(
            "{} spent {} in 15 minutes. A busy 15 minutes usually cost you {}.",
            news.session_name(&request.context),
            dollars(spent),
            dollars(usual)
        ),
        spent_usd: Some(rounded(spent)),
        usual_usd: Some(rounded(usual)),
        ..Alert::default()
    };
    let context = request.context.clone();
    Ok(Some(Finding { id, context, alert }))
}
