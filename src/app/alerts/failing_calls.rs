//! The rule for a session that repeats a call that fails.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::news::{Finding, News};
use crate::event::{Alert, AlertReason, Body, Event, Id, Kind, Time, ToolCall};
use crate::model::CallJoin;
use crate::store::{Selection, Text};

/// So many failures of one call make a loop, with no edit and no success of it between them.
const FAILURES: u64 = 4;
const LOOK_BACK: i64 = 30 * Time::MINUTE;

/// What makes two calls the same.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Attempt {
    tool: String,
    input: Id,
}

impl Attempt {
    /// `None` where its text is not kept. A command counts without the words that describe it.
    fn of(call: &ToolCall) -> Option<Attempt> {
        let input = match &call.command {
            Some(command) => Id::of(command),
            None => Id::of(&call.input.as_ref()?.to_string()),
        };
        let tool = call.name.clone();
        Some(Attempt { tool, input })
    }
}

fn is_failure(event: &Event) -> bool {
    matches!(&event.body, Body::ToolResult(result) if result.failed && result.not_run.is_none())
}

pub fn check(news: &News) -> Result<Vec<Finding>> {
    let mut first_failures = BTreeMap::new();
    for event in news.events.iter().filter(|event| is_failure(event)) {
        let session_id = &event.context.session_id;
        first_failures.entry(session_id).or_insert(event);
    }
    let mut findings = Vec::new();
    for failure in first_failures.into_values() {
        findings.extend(check_session(news, failure)?);
    }
    Ok(findings)
}

/// It reads the session's recent calls again, and so has no state that a restart could lose.
fn check_session(news: &News, first_new: &Event) -> Result<Vec<Finding>> {
    let recent = Selection {
        since: Some(first_new.time.plus(-LOOK_BACK).max(news.watched_since)),
        sessions: Some([first_new.context.session_id.clone()].into()),
        text: Text::With,
        ..Selection::of(&[Kind::ToolCall, Kind::ToolResult, Kind::FileChange])
    };
    let mut calls = CallJoin::default();
    let mut failures = HashMap::<Attempt, u64>::new();
    let mut findings = Vec::new();
    for event in news.reports.store.events(&recent) {
        let event = event?;
        match &event.body {
            Body::ToolCall(call) => {
                calls.open(&event.context, &call.call_id, Attempt::of(call));
            }
            Body::ToolResult(result) => {
                let Some(attempt) = calls.close(&event.context, &result.call_id).flatten() else {
                    continue;
                };
                if !is_failure(&event) {
                    failures.remove(&attempt);
                    continue;
                }
                let count = failures.entry(attempt.clone()).or_default();
                *count += 1;
                if *count >= FAILURES && event.seq >= first_new.seq {
                    findings.push(finding(news, &event, attempt.tool, *count));
                }
            }
            // After an edit, the same call is a new try.
            _ => failures.clear(),
        }
    }
    Ok(findings)
}

fn finding(news: &News, result: &Event, tool: String, failures: u64) -> Finding {
    let context = result.context.clone();
    let id = Id::of("failing call alert")
        .with(&context.session_id)
        .with(context.turn_id.as_deref().unwrap_or_default())
        .with(&tool);
    let alert = Alert {
        reason: AlertReason::FailingCall,
        message: format!(
            "{} has made the same failing {tool} call {failures} times.",
            news.session_name(&context)
        ),
        tool: Some(tool),
        failures: Some(failures),
        ..Alert::default()
    };
    Finding { id, context, alert }
}
