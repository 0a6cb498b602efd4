//! Events as rows of the table.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::event::{Body, Context, Event, Id, Kind, Time, Usage};
use crate::sinks::labels::HostLabels;
use crate::sinks::sink::Record;

/// The low bits of a row's version, which hold its counts. The rest holds its revision.
const COUNT_BITS: u32 = 21;

/// The events' field names are the column names. The server passes over those that have no column.
#[skip_serializing_none]
#[derive(Serialize)]
struct Row<'a> {
    id: Id,
    time: Time,
    #[serde(flatten)]
    context: &'a Context,
    #[serde(flatten)]
    labels: &'a HostLabels,
    #[serde(flatten)]
    body: &'a Body,
    details: Option<String>,
    text: Option<String>,
    counted: Option<u64>,
}

/// What marks a `usage` row. It stands in `details`, so that an existing table needs no new column.
#[skip_serializing_none]
#[derive(Serialize)]
struct UsageDetails {
    unlogged: bool,
    unfinished: bool,
    estimated_extra_usd: Option<f64>,
}

pub fn encode(mut event: Event, labels: &HostLabels) -> Result<Record> {
    let text = take_text(&mut event.body);
    let mut row = Row {
        id: event.id,
        time: event.time,
        context: &event.context,
        labels,
        body: &event.body,
        details: None,
        text,
        counted: None,
    };
    if !has_own_columns(event.body.kind()) {
        row.details = Some(serde_json::to_string(&event.body)?);
    }
    if let Body::Usage(usage) = &event.body {
        row.counted = Some(version(usage));
        let details = UsageDetails {
            unlogged: usage.unlogged,
            unfinished: !usage.completion.is_finished(),
            estimated_extra_usd: usage.estimated_extra_usd,
        };
        if details.unlogged || details.unfinished {
            row.details = Some(serde_json::to_string(&details)?);
        }
    }
    Record::json_line(event.seq, &row)
}

fn take_text(body: &mut Body) -> Option<String> {
    if let Body::Session(session) = body {
        return session.title.take();
    }
    if let Body::Commit(commit) = body {
        return commit.subject.take();
    }
    match body.take_text()? {
        Value::String(text) => Some(text),
        input => Some(input.to_string()),
    }
}

/// The other kinds have their fields in `details`.
fn has_own_columns(kind: Kind) -> bool {
    match kind {
        Kind::Prompt
        | Kind::Reply
        | Kind::ToolCall
        | Kind::ToolResult
        | Kind::FileChange
        | Kind::Usage
        | Kind::TurnEnd
        | Kind::Skill => true,
        Kind::Session
        | Kind::Compaction
        | Kind::RateLimit
        | Kind::Hook
        | Kind::Notice
        | Kind::Alert
        | Kind::Commit
        | Kind::PullRequest => false,
    }
}

/// Orders the rows of one request as the store orders its statements: by revision, and then by
/// counts. It comes from the transcript alone, so every machine agrees on it.
fn version(usage: &Usage) -> u64 {
    let tokens = usage.tokens;
    let counted = tokens
        .output
        .saturating_add(tokens.reasoning)
        .saturating_add(tokens.web_searches);
    let revision = usage.revision.min(u64::MAX >> COUNT_BITS);
    revision << COUNT_BITS | counted.clamp(0, (1 << COUNT_BITS) - 1) as u64
}
