//! The sessions that are being traced, as the whole store knows them.
//!
//! Files are read in any order, so the events that have passed a sink cannot tell whether a turn
//! has more to come, whether its span was sent long ago, or which call started a sub-agent.

use std::collections::HashSet;

use anyhow::Result;
use foldhash::HashMap;

use super::ids::turn_span;
use super::session::TracedSession;
use crate::event::{Id, Kind, Time};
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
/// How many sessions that hold no turn are kept: while the store grows, and while it stands still.
/// Each costs a query at every new line.
const SPARE_WHILE_GROWING: usize = 16;
const SPARE: usize = 1024;
/// Ends the walk up a chain of parents that a damaged file has made a loop.
const MAX_DEPTH: usize = 16;

/// Each is read once, and then kept up to date, so an append costs little in a long session.
#[derive(Default)]
pub struct TracedSessions {
    /// `None` for one that has no events.
    sessions: HashMap<String, Option<TracedSession>>,
    /// They cover the events up to this `seq`.
    through: u64,
}

/// Where a sub-agent's spans hang.
#[derive(Clone, Copy)]
pub struct ParentSpan {
    pub trace: Id,
    pub id: Id,
    /// A transcript says so. Otherwise only the times do.
    pub is_named: bool,
    /// When its call began and ended, if it hangs under one.
    pub called: Option<Time>,
    pub returned: Option<Time>,
    /// When the parent last took a turn unprompted, as it does when a background sub-agent is done.
    pub woken: Option<Time>,
}

impl TracedSessions {
    /// Brings these sessions and their ancestors up to date.
    pub fn refresh(
        &mut self,
        store: &Store,
        since: Option<Time>,
        mut wanted: HashSet<String>,
    ) -> Result<()> {
        let head = store.head()?;
        if head > self.through {
            self.keep_only(&wanted, SPARE_WHILE_GROWING);
            let after_seq = std::mem::replace(&mut self.through, head);
            let known = self.sessions.keys().cloned().collect();
            self.read(store, since, known, after_seq)?;
        }
        self.keep_only(&wanted, SPARE);
        for _ in 0..MAX_DEPTH {
            let mut new = wanted.clone();
            new.retain(|id| !self.sessions.contains_key(id));
            self.sessions
                .extend(new.iter().map(|id| (id.clone(), None)));
            self.read(store, since, new, 0)?;
            let parents = wanted.iter().filter_map(|id| self.parent_id(id));
            wanted = parents.map(str::to_owned).collect();
        }
        Ok(())
    }

    fn read(
        &mut self,
        store: &Store,
        since: Option<Time>,
        ids: HashSet<String>,
        after_seq: u64,
    ) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let selection = Selection {
            kinds: [&TRACED[..], &[Kind::Session]].concat(),
            sessions: Some(ids),
            after_seq,
            ..Selection::default()
        };
        for event in store.events(&selection) {
            let event = event?;
            let is_wanted = Some(event.time) >= since || event.body.kind() == Kind::Session;
            if is_wanted
                && event.seq <= self.through
                && let Some(session) = self.sessions.get_mut(&event.context.session_id)
            {
                session
                    .get_or_insert_with(|| TracedSession::new(&event))
                    .add(event);
            }
        }
        Ok(())
    }

    /// Drops all sessions but these and their ancestors, once there are more than `spare` others.
    fn keep_only(&mut self, wanted: &HashSet<String>, spare: usize) {
        if self.sessions.len() <= 2 * wanted.len() + spare {
            return;
        }
        let mut kept = HashSet::new();
        for id in wanted {
            let lineage = std::iter::successors(Some(id.as_str()), |id| self.parent_id(id));
            kept.extend(lineage.take(MAX_DEPTH).map(str::to_owned));
        }
        self.sessions.retain(|id, _| kept.contains(id));
    }

    pub fn get(&self, id: &str) -> Option<&TracedSession> {
        self.sessions.get(id)?.as_ref()
    }

    fn parent_id(&self, id: &str) -> Option<&str> {
        self.get(id)?.parent_id()
    }

    /// The call that started a sub-agent or, where there is none, the turn that was running.
    pub fn parent_span(&self, id: &str) -> Option<ParentSpan> {
        self.parent_span_within(id, MAX_DEPTH)
    }

    fn parent_span_within(&self, id: &str, depth: usize) -> Option<ParentSpan> {
        let child = &self.get(id)?.model;
        let parent_id = self.parent_id(id)?;
        let parent = self.get(parent_id)?;
        let named = parent.spawn_named_by(child);
        let turn_id = match named {
            Some(spawn) => &spawn.turn_id,
            None => parent.turn_id_at(child.started)?,
        };
        let spawn = named.or_else(|| parent.spawn_running(turn_id, child.started));
        let turn = turn_span(parent_id, turn_id);
        let above = self.parent_span_within(parent_id, depth.checked_sub(1)?);
        Some(ParentSpan {
            trace: above.map_or(turn, |above| above.trace),
            id: spawn.map_or(turn, |spawn| spawn.event),
            is_named: named.is_some(),
            called: spawn.map(|spawn| spawn.started),
            returned: spawn.and_then(|spawn| spawn.ended),
            woken: parent.last_woken(),
        })
    }
}
