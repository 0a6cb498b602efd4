//! An agent's calls of argos's own MCP tools. Their answers quote earlier matches, which would
//! come back in every later search.

use anyhow::Result;
use foldhash::HashMap;

use crate::event::{Body, Event, Id, Kind, ToolCall};
use crate::report::reports::Reports;
use crate::store::{Segment, Selection};

const SERVER: &str = "argos";

/// The tool's name for each such call. It tells apart calls whose ids a gateway has used twice.
#[derive(Default)]
pub struct OwnCalls(HashMap<Id, String>);

fn key(event: &Event, call_id: &str) -> Id {
    Id::of(&event.context.session_id).with(call_id)
}

fn is_own(call: &ToolCall) -> bool {
    match &call.mcp_server {
        Some(server) => server == SERVER,
        // Some agents only put the server's name before the tool's.
        None => call
            .name
            .split_once('_')
            .is_some_and(|(server, _)| server == SERVER),
    }
}

impl OwnCalls {
    /// Whether the event is such a call, or its result.
    pub fn include(&self, event: &Event) -> bool {
        let (call_id, name) = match &event.body {
            _ if self.0.is_empty() => return false,
            Body::ToolCall(call) => (&call.call_id, Some(&call.name)),
            Body::ToolResult(result) => (&result.call_id, result.name.as_ref()),
            _ => return false,
        };
        let own_name = self.0.get(&key(event, call_id));
        own_name.is_some_and(|own_name| name.is_none_or(|name| name == own_name))
    }
}

impl Reports {
    /// Those that a selection of events may have, with the scripts that made them.
    pub(super) fn own_calls(&self, searched: &Selection) -> Result<OwnCalls> {
        let mut own = OwnCalls::default();
        if !searched
            .kinds
            .iter()
            .any(|kind| matches!(kind, Kind::ToolCall | Kind::ToolResult))
        {
            return Ok(own);
        }
        let selection = Selection {
            since: searched.since,
            until: searched.until,
            sessions: searched.sessions.clone(),
            ..Selection::of(&[Kind::ToolCall])
        };
        let of_segment = |segment: Segment| {
            let mut events = Vec::new();
            segment.for_each(|entry| {
                if matches!(&entry.event.body, Body::ToolCall(call) if call.runs_script || is_own(call)) {
                    events.push(entry.event);
                }
            })?;
            Ok(events)
        };
        let mut latest_scripts = HashMap::default();
        self.store.decode(&selection, of_segment, |events| {
            for event in events {
                let Body::ToolCall(call) = &event.body else {
                    continue;
                };
                let session = Id::of(&event.context.session_id);
                let id = key(&event, &call.call_id);
                if call.runs_script {
                    latest_scripts.insert(session, (id, call.name.clone()));
                    continue;
                }
                own.0.insert(id, call.name.clone());
                if call.nested {
                    own.0.extend(latest_scripts.remove(&session));
                }
            }
        })?;
        Ok(own)
    }
}
