//! Events as rows of the table.

use std::collections::HashSet;

use anyhow::Result;
use foldhash::HashMap;
use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::event::{Body, Context, Event, Id, Kind, Time};
use crate::sinks::feed::Feed;
use crate::sinks::{Origin, Record};
use crate::store::Selection;

/// The field names of the events are the column names. The server passes over those that have no column.
#[skip_serializing_none]
#[derive(Serialize)]
struct Row<'a> {
    id: Id,
    time: Time,
    #[serde(flatten)]
    context: &'a Context,
    #[serde(flatten)]
    origin: &'a Origin,
    #[serde(flatten)]
    body: &'a Body,
    details: Option<String>,
    text: Option<String>,
}

pub fn encode(
    Event {
        id,
        seq,
        time,
        context,
        mut body,
    }: Event,
    origin: &Origin,
) -> Result<Record> {
    let text = match &mut body {
        Body::Session(session) => session.title.take(),
        Body::Prompt(prompt) => prompt.text.take(),
        Body::Reply(reply) => reply.text.take(),
        Body::ToolCall(call) => call.input.take().map(|input| match input {
            Value::String(text) => text,
            input => input.to_string(),
        }),
        Body::ToolResult(result) => result.output.take(),
        Body::TurnEnd(end) => end.error.take(),
        _ => None,
    };
    let is_rare = matches!(
        body.kind(),
        Kind::Session | Kind::Compaction | Kind::RateLimit | Kind::Hook
    );
    let details = is_rare.then(|| serde_json::to_string(&body)).transpose()?;
    Record::json_line(
        seq,
        &Row {
            id,
            time,
            context: &context,
            origin,
            body: &body,
            details,
            text,
        },
    )
}

/// Replaces each event that carries a difference by its request's first event with the counts so far.
///
/// Two machines that read one synced home may cut a request into different differences. Whole
/// counts under the request's own id and time replace each other, whoever sends them.
pub fn make_cumulative(events: &mut [Event], feed: &mut Feed) -> Result<()> {
    let is_difference =
        |event: &&mut Event| matches!(&event.body, Body::Usage(usage) if usage.earlier.is_some());
    let mut differences: Vec<_> = events.iter_mut().filter(is_difference).collect();
    let sessions: HashSet<_> = differences
        .iter()
        .map(|event| event.context.session_id.clone())
        .collect();
    // Seldom, a fork's copy of a request is what raised its count.
    for sessions in [Some(sessions), None] {
        let times = || differences.iter().map(|event| event.time.0);
        let Some((first, last)) = times().min().zip(times().max()) else {
            break;
        };
        let (since, until) = (Some(Time(first - Time::DAY)), Some(Time(last + Time::DAY)));
        let request_id = |event: &Event| {
            if let Body::Usage(usage) = &event.body {
                usage.request_id
            } else {
                event.id
            }
        };
        let mut parts: HashMap<Id, Vec<Event>> = differences
            .iter()
            .map(|event| (request_id(event), Vec::new()))
            .collect();
        feed.store.scan(
            &Selection {
                sessions,
                since,
                until,
                ..Selection::of(&[Kind::Usage])
            },
            |event| {
                if let Some(parts) = parts.get_mut(&request_id(&event)) {
                    parts.push(event);
                }
            },
        )?;
        differences.retain_mut(|event| {
            let Some(whole) = whole(event, &parts[&request_id(event)]) else {
                return true;
            };
            **event = whole;
            feed.prepare(std::slice::from_mut(*event));
            false
        });
    }
    // What is left had its first event forgotten, and still adds up as a row of its own.
    Ok(())
}

fn whole(difference: &Event, parts: &[Event]) -> Option<Event> {
    let mut whole = Event {
        seq: difference.seq,
        ..parts.first()?.clone()
    };
    let (Body::Usage(sum), Body::Usage(latest)) = (&mut whole.body, &difference.body) else {
        return None;
    };
    let earlier = latest.earlier.as_ref().filter(|_| sum.earlier.is_none())?;
    let searches = |event: &Event| {
        if let Body::Usage(usage) = &event.body {
            usage.web_searches
        } else {
            0
        }
    };
    (sum.output, sum.reasoning) = (
        earlier.output + latest.output,
        earlier.reasoning + latest.reasoning,
    );
    sum.web_searches = parts
        .iter()
        .filter(|part| part.seq <= difference.seq)
        .map(searches)
        .sum();
    Some(whole)
}
