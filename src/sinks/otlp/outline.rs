//! What the whole store knows of the sessions that are being traced.
//!
//! Files are read in any order, so the events that have passed a sink cannot tell whether a turn
//! has more to come, whether its span was sent long ago, or which call started a sub-agent.

use std::collections::HashSet;

use anyhow::Result;
use foldhash::HashMap;

use crate::event::{Body, Event, Id, Kind, Time, TurnEnd};
use crate::store::{Selection, Store};

/// The kinds of event that make up a trace.
pub const TRACED: [Kind; 6] = [
    Kind::Prompt,
    Kind::Reply,
    Kind::ToolCall,
    Kind::ToolResult,
    Kind::Usage,
    Kind::TurnEnd,
];
const MAX_IDLE_SESSIONS: usize = 1024;
/// Damaged transcripts could name each other as parents.
const MAX_DEPTH: usize = 16;

#[derive(Default)]
pub struct Outlines {
    sessions: HashMap<String, Outline>,
    /// They cover the events up to this `seq`.
    through: u64,
}

#[derive(Default)]
pub struct Outline {
    pub parent: Option<String>,
    parent_call_id: Option<String>,
    pub subagent_type: Option<String>,
    start: Option<Time>,
    /// The start of its latest turn with a prompt, and of its latest without one.
    pub prompted: Time,
    woken: Time,
    pub turns: HashMap<String, Extent>,
    spawns: Vec<Spawn>,
}

/// How far a turn reaches.
#[derive(Default)]
pub struct Extent {
    pub first_seq: u64,
    pub last_seq: u64,
    pub start: Time,
    pub last: Time,
    pub end: Option<TurnEnd>,
    last_reply_seq: u64,
    last_tool_seq: u64,
}

/// A call that may have started a sub-agent.
struct Spawn {
    event: Id,
    call_id: String,
    turn: String,
    started: Time,
    ended: Option<Time>,
    child: Option<String>,
}

/// Where a sub-agent's spans hang.
#[derive(Clone, Copy)]
pub struct Anchor {
    pub trace: Id,
    pub parent: Id,
    /// A transcript says so. Otherwise only the times do.
    pub is_named: bool,
    /// When its call began and ended, if it hangs under one.
    pub called: Option<Time>,
    pub returned: Option<Time>,
    /// When the parent last took a turn unprompted, as it does when a background sub-agent is done.
    pub woken: Time,
}

/// The id of a turn's span, and of its trace unless it is a sub-agent's.
pub fn turn_id(session: &str, turn: &str) -> Id {
    Id::of("turn span").with(session).with(turn)
}

impl Extent {
    pub fn ends_in_reply(&self) -> bool {
        self.last_reply_seq > self.last_tool_seq
    }
}

impl Outlines {
    /// Brings these sessions and their ancestors up to date.
    pub fn refresh(
        &mut self,
        store: &Store,
        since: Option<Time>,
        mut wanted: HashSet<String>,
    ) -> Result<()> {
        let head = store.head()?;
        let kinds = [&TRACED[..], &[Kind::Session]].concat();
        let read =
            |outlines: &mut HashMap<String, Outline>, sessions: HashSet<String>, after_seq| {
                let selection = Selection {
                    kinds: kinds.clone(),
                    sessions: Some(sessions),
                    after_seq,
                    ..Selection::default()
                };
                store.scan(&selection, |event| {
                    let counts = event.seq <= head
                        && (Some(event.time) >= since || event.body.kind() == Kind::Session);
                    if let Some(outline) = outlines
                        .get_mut(&event.context.session_id)
                        .filter(|_| counts)
                    {
                        outline.add(event);
                    }
                })
            };
        if head > self.through {
            // Keeping idle sessions up to date would cost a query for each at every new line.
            self.keep_only(&wanted, 16);
            let known = self.sessions.keys().cloned().collect();
            read(&mut self.sessions, known, self.through)?;
            self.through = head;
        }
        self.keep_only(&wanted, MAX_IDLE_SESSIONS);
        for _ in 0..MAX_DEPTH {
            let new: HashSet<_> = wanted
                .iter()
                .filter(|name| !self.sessions.contains_key(*name))
                .cloned()
                .collect();
            if !new.is_empty() {
                self.sessions
                    .extend(new.iter().map(|name| (name.clone(), Outline::default())));
                read(&mut self.sessions, new, 0)?;
            }
            wanted = wanted
                .iter()
                .filter_map(|name| self.sessions[name].parent.clone())
                .collect();
        }
        Ok(())
    }

    /// Drops all sessions but these and their ancestors, once there are more than `spare` others.
    fn keep_only(&mut self, wanted: &HashSet<String>, spare: usize) {
        if self.sessions.len() > 2 * wanted.len() + spare {
            let parent = |name: &&String| self.sessions.get(*name)?.parent.as_ref();
            let line = |name| std::iter::successors(Some(name), parent).take(MAX_DEPTH);
            let kept: HashSet<String> = wanted.iter().flat_map(line).cloned().collect();
            self.sessions.retain(|name, _| kept.contains(name));
        }
    }

    pub fn get(&self, session: &str) -> Option<&Outline> {
        self.sessions.get(session)
    }

    /// The call that started a sub-agent or, where there is none, the turn that was running.
    pub fn anchor(&self, session: &str) -> Option<Anchor> {
        self.anchor_within(session, MAX_DEPTH)
    }

    fn anchor_within(&self, session: &str, depth: usize) -> Option<Anchor> {
        let child = self.get(session)?;
        let (name, start) = (child.parent.as_ref()?, child.start?);
        let (parent, depth) = (self.get(name)?, depth.checked_sub(1)?);
        let named = parent.spawns.iter().find(|spawn| {
            Some(&spawn.call_id) == child.parent_call_id.as_ref()
                || spawn.child.as_deref() == Some(session)
        });
        let (turn, spawn) = match named {
            Some(spawn) => (&spawn.turn, named),
            None => {
                let turn = parent.turn_at(start)?;
                let was_running = |spawn: &&Spawn| {
                    let is_free = spawn.child.is_none() && spawn.turn == *turn;
                    is_free
                        && spawn.started <= start
                        && spawn.ended.is_none_or(|ended| ended >= start)
                };
                (turn, parent.spawns.iter().rfind(was_running))
            }
        };
        Some(Anchor {
            trace: self
                .anchor_within(name, depth)
                .map_or_else(|| turn_id(name, turn), |above| above.trace),
            parent: spawn.map_or_else(|| turn_id(name, turn), |spawn| spawn.event),
            is_named: named.is_some(),
            called: spawn.map(|spawn| spawn.started),
            returned: spawn.and_then(|spawn| spawn.ended),
            woken: parent.woken,
        })
    }
}

impl Outline {
    /// The last turn that had begun by then.
    pub fn turn_at(&self, time: Time) -> Option<&String> {
        let begun = self
            .turns
            .iter()
            .filter(|(turn, extent)| !turn.is_empty() && extent.start <= time);
        Some(
            begun
                .max_by_key(|(_, extent)| (extent.start, extent.first_seq))?
                .0,
        )
    }

    /// A sub-agent's task is no event, so its first turn began before the first event that it has.
    pub fn start_of(&self, extent: &Extent, anchor: Option<Anchor>) -> Time {
        let is_first = || self.turns.values().all(|other| other.start >= extent.start);
        let begun = self
            .start
            .filter(|start| *start < extent.start)
            .or(anchor.and_then(|anchor| anchor.called));
        begun
            .filter(|_| self.parent.is_some() && is_first())
            .map_or(extent.start, |begun| begun.min(extent.start))
    }

    fn add(
        &mut self,
        Event {
            id,
            seq,
            time,
            context,
            body,
        }: Event,
    ) {
        if let Body::Session(session) = body {
            self.parent = self.parent.take().or(session.parent_session_id);
            self.parent_call_id = self.parent_call_id.take().or(session.parent_call_id);
            self.subagent_type = self.subagent_type.take().or(session.subagent_type);
            self.start = Some(self.start.map_or(time, |start| start.min(time)));
            return;
        }
        let turn = context.turn_id.as_deref().unwrap_or_default();
        let extent = match self.turns.get_mut(turn) {
            Some(extent) => extent,
            None => self.turns.entry(turn.into()).or_insert(Extent {
                first_seq: seq,
                start: time,
                ..Extent::default()
            }),
        };
        (extent.first_seq, extent.last_seq) = (extent.first_seq.min(seq), extent.last_seq.max(seq));
        (extent.start, extent.last) = (extent.start.min(time), extent.last.max(time));
        // Prompts are read before the other kinds, so nothing else can seem to come first.
        if seq == extent.first_seq && !turn.is_empty() {
            let latest = if matches!(body, Body::Prompt(_)) {
                &mut self.prompted
            } else {
                &mut self.woken
            };
            *latest = time.max(*latest);
        }
        match body {
            Body::Reply(_) => extent.last_reply_seq = seq,
            Body::TurnEnd(end) => extent.end = Some(end),
            Body::ToolCall(call) => {
                extent.last_tool_seq = extent.last_tool_seq.max(seq);
                if !turn.is_empty()
                    && (call.subagent_type.is_some()
                        || call.skill.is_some() && call.command.is_none())
                {
                    let (call_id, turn) = (call.call_id, turn.into());
                    self.spawns.push(Spawn {
                        event: id,
                        call_id,
                        turn,
                        started: time,
                        ended: None,
                        child: None,
                    });
                }
            }
            Body::ToolResult(result) => {
                extent.last_tool_seq = extent.last_tool_seq.max(seq);
                if let Some(spawn) = self
                    .spawns
                    .iter_mut()
                    .rfind(|spawn| spawn.call_id == result.call_id)
                {
                    (spawn.ended, spawn.child) = (Some(time), result.subagent_session_id);
                }
            }
            _ => {}
        }
    }
}
