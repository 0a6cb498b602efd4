//! What was said and done in a turn, with each result beside its call and each sub-agent under its caller.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use serde::Serialize;

use super::call::Call;
use super::{Ledger, Totals};
use crate::event::{Body, Compaction, Event, Time};

#[derive(Serialize)]
pub struct Step {
    pub seq: u64,
    pub time: Time,
    #[serde(flatten)]
    pub action: Action,
}

/// Text is absent where the store keeps none.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    Prompt { text: Option<String> },
    Reply { text: Option<String> },
    ToolCall(Box<Call>),
    Subagent(Subagent),
    Compaction(Compaction),
    Error { text: String },
}

#[derive(Serialize)]
pub struct Subagent {
    pub session_id: String,
    pub subagent_type: Option<String>,
    /// Its own, without those of the sub-agents below it.
    #[serde(flatten)]
    pub totals: Totals,
    pub steps: Vec<Step>,
}

impl Subagent {
    /// `Explore · 12 tool calls · $0.40`.
    pub fn summary(&self) -> String {
        let calls = self
            .steps
            .iter()
            .filter(|step| matches!(step.action, Action::ToolCall(_)))
            .count();
        let figures = [
            crate::present::format::counted(calls as u64, "tool call"),
            self.totals.cost_text(),
        ];
        self.subagent_type
            .iter()
            .cloned()
            .chain(figures)
            .collect::<Vec<_>>()
            .join(" · ")
    }
}

/// One session's part in one turn. The deepest sort last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Thread {
    depth: usize,
    turn: usize,
    session: usize,
}

pub(super) struct Builder<'a> {
    ledger: &'a Ledger,
    turns: Range<usize>,
    threads: BTreeMap<Thread, Vec<Step>>,
    /// Where each session's calls are, by their ids.
    calls: HashMap<(usize, String), (Thread, usize)>,
}

impl<'a> Builder<'a> {
    pub fn new(ledger: &'a Ledger, turns: Range<usize>) -> Self {
        Builder {
            ledger,
            turns,
            threads: BTreeMap::new(),
            calls: HashMap::default(),
        }
    }

    pub fn add(&mut self, event: Event) {
        let outline = &self.ledger.outline;
        let (
            place,
            Event {
                seq,
                time,
                context,
                body,
                ..
            },
        ) = (outline.place(&(&event).into()), event);
        let Some((session, place)) = outline.find(&context.session_id).zip(place) else {
            return;
        };
        let thread = Thread {
            depth: outline.lineage(session).count() - 1,
            turn: place.turn,
            session,
        };
        let action = match body {
            Body::ToolResult(result) => {
                return self
                    .call(session, &result.call_id)
                    .map_or((), |call| call.end(seq, result));
            }
            Body::FileChange(change) => {
                return self
                    .call(session, &change.call_id)
                    .map_or((), |call| call.note_change(change, &context));
            }
            _ if !self.turns.contains(&place.turn) => return,
            Body::Prompt(prompt) => Action::Prompt { text: prompt.text },
            Body::Reply(reply) => Action::Reply { text: reply.text },
            Body::Compaction(compaction) => Action::Compaction(compaction),
            Body::TurnEnd(crate::event::TurnEnd {
                error: Some(text), ..
            }) => Action::Error { text },
            Body::ToolCall(call) => {
                let index = self.threads.get(&thread).map_or(0, Vec::len);
                self.calls
                    .insert((session, call.call_id.clone()), (thread, index));
                Action::ToolCall(Box::new(Call::new(call, &context)))
            }
            _ => return,
        };
        self.threads
            .entry(thread)
            .or_default()
            .push(Step { seq, time, action });
    }

    fn call(&mut self, session: usize, id: &str) -> Option<&mut Call> {
        let (thread, index) = self.calls.get(&(session, id.to_owned()))?;
        match &mut self.threads.get_mut(thread)?[*index].action {
            Action::ToolCall(call) => Some(call),
            _ => None,
        }
    }

    /// The steps of each turn.
    pub fn finish(mut self) -> Vec<Vec<Step>> {
        let mut totals: HashMap<(usize, &str), Totals> = HashMap::default();
        for stretch in self
            .ledger
            .stretches
            .iter()
            .filter(|stretch| self.turns.contains(&stretch.place.turn))
        {
            *totals
                .entry((stretch.place.turn, &stretch.context.session_id))
                .or_default() += stretch.totals;
        }
        let mut turns: Vec<Vec<Step>> = self.turns.clone().map(|_| Vec::new()).collect();
        while let Some((
            Thread {
                depth,
                turn,
                session,
            },
            steps,
        )) = self.threads.pop_last()
        {
            let session = &self.ledger.outline.sessions[session];
            let Some(parent) = session.parent.filter(|_| depth > 0) else {
                turns[turn - self.turns.start].extend(steps);
                continue;
            };
            let siblings = self
                .threads
                .entry(Thread {
                    depth: depth - 1,
                    turn,
                    session: parent,
                })
                .or_default();
            let is_caller = |step: &Step| {
                matches!(&step.action, Action::ToolCall(call) if call.subagent_session_id.as_ref() == Some(&session.id)
                    || session.about.parent_call_id.as_ref() == Some(&call.call_id))
            };
            let (seq, time) = (steps[0].seq, steps[0].time);
            let before = siblings
                .iter()
                .position(is_caller)
                .or(siblings.iter().rposition(|step| step.time <= time));
            let subagent = Subagent {
                session_id: session.id.clone(),
                subagent_type: session.about.subagent_type.clone(),
                totals: totals
                    .get(&(turn, &*session.id))
                    .copied()
                    .unwrap_or_default(),
                steps,
            };
            siblings.insert(
                before.map_or(0, |before| before + 1),
                Step {
                    seq,
                    time,
                    action: Action::Subagent(subagent),
                },
            );
        }
        turns
    }
}
