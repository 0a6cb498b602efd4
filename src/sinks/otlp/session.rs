//! A session of the model, with the calls that its sub-agents can hang under.

use crate::event::{Body, Event, Id, Provider, Time};
use crate::model::{CallJoin, Fact, Record, Session, Turn};

pub struct TracedSession {
    pub model: Session,
    /// That of its latest request.
    pub provider: Provider,
    spawns: Vec<Spawn>,
    spawn_indexes: CallJoin<usize>,
}

/// A call that may have started a sub-agent.
pub struct Spawn {
    pub event: Id,
    call_id: String,
    pub turn_id: String,
    pub started: Time,
    pub ended: Option<Time>,
    child: Option<String>,
}

impl TracedSession {
    pub fn new(first: &Event) -> TracedSession {
        TracedSession {
            model: Session::new(&first.context.session_id, &first.context.site, first.time),
            provider: Provider::default(),
            spawns: Vec::new(),
            spawn_indexes: CallJoin::default(),
        }
    }

    pub fn add(&mut self, event: Event) {
        let context = &event.context;
        match &event.body {
            Body::Usage(usage) => self.provider = usage.provider,
            Body::ToolCall(call) => {
                let may_spawn =
                    call.subagent_type.is_some() || call.skill.is_some() && call.command.is_none();
                if may_spawn && let Some(turn_id) = &context.turn_id {
                    self.spawn_indexes
                        .open(context, &call.call_id, self.spawns.len());
                    self.spawns.push(Spawn {
                        event: event.id,
                        call_id: call.call_id.clone(),
                        turn_id: turn_id.clone(),
                        started: event.time,
                        ended: None,
                        child: None,
                    });
                }
            }
            Body::ToolResult(result) => {
                if let Some(index) = self.spawn_indexes.close(context, &result.call_id) {
                    self.spawns[index].ended = Some(event.time);
                    self.spawns[index]
                        .child
                        .clone_from(&result.subagent_session_id);
                }
            }
            _ => {}
        }
        self.model.add(Record {
            seq: event.seq,
            time: event.time,
            context,
            fact: &Fact::from(event.body),
        });
        // A trace needs no sums.
        self.model.groups.clear();
    }

    pub fn parent_id(&self) -> Option<&str> {
        self.model.about.parent_session_id.as_deref()
    }

    /// The turn with this id. The tasks of sub-agents that share an id share a span too.
    pub fn turn(&self, id: &str) -> Option<Turn> {
        let mut tasks = self.model.turns.iter().filter(|turn| turn.id == id);
        let mut whole = tasks.next_back()?.clone();
        for earlier in tasks {
            whole.first_seq = whole.first_seq.min(earlier.first_seq);
            whole.started = whole.started.min(earlier.started);
            whole.last = whole.last.max(earlier.last);
        }
        Some(whole)
    }

    fn named_turns(&self) -> impl Iterator<Item = &Turn> {
        self.model.turns.iter().filter(|turn| !turn.id.is_empty())
    }

    /// The last turn that had begun by then.
    pub fn turn_id_at(&self, time: Time) -> Option<&str> {
        let begun = self.named_turns().filter(|turn| turn.started <= time);
        Some(&begun.max_by_key(|turn| (turn.started, turn.first_seq))?.id)
    }

    pub fn is_prompted_after(&self, time: Time) -> bool {
        self.named_turns()
            .any(|turn| turn.started > time && !turn.prompts.is_empty())
    }

    /// The start of its latest turn without a prompt.
    pub fn last_woken(&self) -> Option<Time> {
        let unprompted = self.named_turns().filter(|turn| turn.prompts.is_empty());
        unprompted.map(|turn| turn.started).max()
    }

    /// When a turn's span starts. A sub-agent's task is no event, so its first turn began with
    /// its session, or else when it was `called`.
    pub fn start_of(&self, turn: &Turn, called: Option<Time>) -> Time {
        let is_first = || {
            self.model
                .turns
                .iter()
                .all(|other| other.started >= turn.started)
        };
        if self.parent_id().is_none() || !is_first() {
            turn.started
        } else if self.model.started < turn.started {
            self.model.started
        } else {
            called.map_or(turn.started, |called| called.min(turn.started))
        }
    }

    /// The call that names the sub-agent, or that the sub-agent names.
    pub fn spawn_named_by(&self, child: &Session) -> Option<&Spawn> {
        self.spawns.iter().find(|spawn| {
            child.about.parent_call_id.as_ref() == Some(&spawn.call_id)
                || spawn.child.as_ref() == Some(&child.id)
        })
    }

    /// The latest call of a turn that was running then, and that names no sub-agent.
    pub fn spawn_running(&self, turn_id: &str, time: Time) -> Option<&Spawn> {
        self.spawns.iter().rfind(|spawn| {
            spawn.child.is_none()
                && spawn.turn_id == turn_id
                && spawn.started <= time
                && spawn.ended.is_none_or(|ended| ended >= time)
        })
    }
}
