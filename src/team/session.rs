//! One session and its sub-agents, read from the store in the server's terms.

use anyhow::Result;
use foldhash::HashMap;
use serde_json::{Value, json};

use super::messages::Conversation;
use super::wire::{MAX_NAME, Row, storable};
use crate::event::{AgentName, Body, Event, Id, Kind, Time, ToolCall, Usage};
use crate::store::{Selection, Store};

/// A turn that has been silent for this long was abandoned.
const ABANDONED: i64 = 10 * Time::MINUTE;

/// Something that the dashboard counts by the number of requests, so it is told once.
pub struct Mark {
    pub id: u64,
    pub time: Time,
    /// A skill or an agent call: the tool's name and input. `None` for a finished turn.
    pub call: Option<(&'static str, Value)>,
}

#[derive(Default)]
pub struct Session {
    pub agent: AgentName,
    pub title: Option<String>,
    /// Each with the sum of its events.
    pub requests: Vec<Row>,
    pub marks: Vec<Mark>,
    pub conversation: Conversation,
    places: HashMap<Id, usize>,
    turns: Vec<Turn>,
}

struct Turn {
    id: String,
    start: Time,
    latest: Time,
    /// A local command, such as `/clear`, asks the model nothing.
    has_answer: bool,
    has_ended: bool,
    ends_with_reply: bool,
}

impl Session {
    /// Reads the events whose time `may_leave` allows.
    pub fn load(
        store: &Store,
        name: &str,
        text: bool,
        may_leave: impl Fn(Time) -> bool,
    ) -> Result<Session> {
        let (mut session, mut is_whole) = (Session::default(), true);
        let mut members = store.team_members(name)?;
        members.remove(name);
        let own = Selection {
            sessions: Some([name.into()].into()),
            text,
            ..Selection::default()
        };
        let subagents = Selection {
            sessions: Some(members),
            ..Selection::of(&[Kind::Usage, Kind::ToolCall])
        };
        for event in store.events(&own).chain(store.events(&subagents)) {
            let mut event = event?;
            if !text {
                event.body.drop_text();
            }
            if may_leave(event.time) {
                session.add(event.context.session_id != name, event);
            } else {
                is_whole &= event.body.kind() != Kind::Prompt;
            }
        }
        // A title sums up the first prompt.
        session.title.take_if(|_| !is_whole);
        session.mark_finished_turns();
        Ok(session)
    }

    fn add(&mut self, is_subagent: bool, event: Event) {
        self.agent = event.context.site.agent;
        let mut mark = |call| {
            self.marks.push(Mark {
                id: event.id.short(),
                time: event.time,
                call: Some(call),
            })
        };
        match &event.body {
            Body::Session(session) => {
                self.title = session
                    .title
                    .as_deref()
                    .map(|title| storable(title, MAX_NAME))
                    .or(self.title.take());
            }
            Body::Usage(usage) => self.count(usage, event.time, is_subagent),
            Body::ToolCall(call) => counted_call(call).into_iter().for_each(mark),
            // Claude Code's typed skills are slash commands, which the dashboard counts from the messages.
            Body::Skill(skill) if self.agent == crate::agents::codex::NAME => mark(skill_call(&skill.name)),
            _ => {}
        }
        if !is_subagent {
            self.follow_turn(&event);
            self.conversation.add(event);
        }
    }

    fn count(&mut self, usage: &Usage, timestamp: Time, is_subagent: bool) {
        // The request's first event may be forgotten or held back, and a difference means nothing without it.
        if usage.earlier.is_none() {
            self.places.insert(usage.request_id, self.requests.len());
            self.requests.push(Row {
                timestamp,
                model: storable(&usage.model, MAX_NAME),
                is_subagent,
                ..Row::default()
            });
        }
        let Some(row) = self
            .places
            .get(&usage.request_id)
            .map(|&place| &mut self.requests[place])
        else {
            return;
        };
        row.input_tokens += usage.input;
        row.output_tokens += usage.output;
        row.cache_creation_tokens += usage.cache_write;
        row.cache_read_tokens += usage.cache_read;
    }

    fn follow_turn(&mut self, event: &Event) {
        let Some(id) = event
            .context
            .turn_id
            .as_ref()
            .filter(|_| ends_turn(&event.body) || is_work(&event.body))
        else {
            return;
        };
        let place = self
            .turns
            .iter()
            .rposition(|turn| turn.id == *id)
            .unwrap_or_else(|| {
                let (start, latest) = (event.time, event.time);
                let turn = Turn {
                    id: id.clone(),
                    start,
                    latest,
                    has_answer: false,
                    has_ended: false,
                    ends_with_reply: false,
                };
                self.turns.push(turn);
                self.turns.len() - 1
            });
        let turn = &mut self.turns[place];
        turn.latest = event.time;
        turn.has_ended |= ends_turn(&event.body);
        turn.has_answer |= matches!(
            event.body,
            Body::Usage(_) | Body::Reply(_) | Body::ToolCall(_)
        );
        if !matches!(event.body, Body::Usage(_)) {
            turn.ends_with_reply = matches!(event.body, Body::Reply(_));
        }
    }

    /// Some versions never say that a session's last turn has ended.
    fn mark_finished_turns(&mut self) {
        let long_ago = Time(Time::now().0 - ABANDONED);
        let finished = |turn: &&Turn| {
            turn.has_answer && (turn.has_ended || turn.ends_with_reply || turn.latest < long_ago)
        };
        let mark = |turn: &Turn| Mark {
            id: Id::of(&turn.id).short(),
            time: turn.start,
            call: None,
        };
        self.marks
            .extend(self.turns.iter().filter(finished).map(mark));
    }
}

pub fn ends_turn(body: &Body) -> bool {
    matches!(body, Body::TurnEnd(_))
        || matches!(body, Body::Hook(hook) if hook.name == crate::ingest::hooks::STOP)
}

/// Whether an event becomes usage or a message.
pub fn is_work(body: &Body) -> bool {
    matches!(
        body.kind(),
        Kind::Prompt | Kind::Reply | Kind::ToolCall | Kind::ToolResult | Kind::Usage
    )
}

fn skill_call(name: &str) -> (&'static str, Value) {
    ("Skill", json!({"skill": storable(name, MAX_NAME)}))
}

fn counted_call(call: &ToolCall) -> Option<(&'static str, Value)> {
    let Some(kind) = &call.subagent_type else {
        return call.skill.as_deref().map(skill_call);
    };
    let mut input = json!({"subagent_type": storable(kind, MAX_NAME)});
    if let Some(description) = call
        .input
        .as_ref()
        .and_then(|input| input["description"].as_str())
    {
        input["description"] = storable(description, MAX_NAME).into();
    }
    Some(("Agent", input))
}
