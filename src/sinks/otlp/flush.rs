//! When a held turn has settled, and which of its spans go where.

use std::time::Duration;

use opentelemetry_proto::tonic::trace::v1::Span;

use super::held::HeldTurn;
use super::ids::turn_span;
use super::session::TracedSession;
use super::sessions::{ParentSpan, TracedSessions};
use super::spans::Position;
use crate::event::{Id, Time, Usage};
use crate::model::{Turn, TurnState};

/// How long a watcher waits after a turn's end for the lines that may still revise its last count.
const SETTLING: Duration = Duration::from_secs(1);
/// How long a watcher with a backlog may take to read the rest of a turn, or a sub-agent's parent.
pub const READING: Duration = Duration::from_secs(10);
/// A turn with no end is sent once it is silent for so long: after a reply, and in mid-work.
const SILENCE_AFTER_REPLY: Duration = Duration::from_secs(300);
const SILENCE: Duration = Duration::from_secs(1800);

/// Whether the tracer will be called again.
#[derive(Clone, Copy, PartialEq)]
pub enum Run {
    Watcher,
    Single,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SpansToSend {
    All,
    /// Every request, and each call that has its result. A later revision gets a further span.
    Counted,
    /// Only what cannot change.
    Final,
}

/// What the store knows about a held turn.
pub struct StoredTurn<'a> {
    session: &'a TracedSession,
    pub turn: Turn,
    parent: Option<ParentSpan>,
}

impl<'a> StoredTurn<'a> {
    /// `None` if its events have been forgotten.
    pub fn of(held: &HeldTurn, sessions: &'a TracedSessions) -> Option<StoredTurn<'a>> {
        let latest = held.events.last()?;
        let context = &latest.context;
        let session = sessions.get(&context.session_id)?;
        let turn = match context.turn_id.as_deref() {
            None | Some("") => Turn {
                started: latest.time,
                last: latest.time,
                ..Turn::default()
            },
            Some(id) => session.turn(id)?,
        };
        Some(StoredTurn {
            session,
            turn,
            parent: sessions.parent_span(&context.session_id),
        })
    }

    /// Whether it stands for events that belong to no turn.
    pub fn is_outside_turns(&self) -> bool {
        self.turn.id.is_empty()
    }

    pub fn time_to_settle(&self, held: &HeldTurn, run: Run) -> Duration {
        let last = self.turn.last;
        let untouched = held.touched.elapsed();
        // A transcript from a clock that runs ahead must settle too.
        let silent = Duration::from_millis(Time::now().since(last)).max(untouched);
        let state = self.turn.state(0);
        let has_returned = state == TurnState::Replied
            && self
                .parent
                .is_some_and(|parent| parent.returned.max(parent.woken) >= Some(last));
        let has_ended = state == TurnState::Ended
            || self.is_outside_turns()
            || has_returned
            || self.session.is_prompted_after(last);
        // Some versions name a sub-agent only in the result of its call.
        let is_unplaced = self.session.parent_id().is_some()
            && !self.parent.is_some_and(|parent| parent.is_named);
        let is_in_call = self
            .parent
            .is_some_and(|parent| parent.called.is_some() && parent.returned.is_none());
        let silence = if is_unplaced && is_in_call {
            SILENCE
        } else if has_ended && run == Run::Watcher {
            SETTLING
        } else if has_ended {
            Duration::ZERO
        } else if state == TurnState::Replied {
            SILENCE_AFTER_REPLY
        } else {
            SILENCE
        };
        let wait = silence.saturating_sub(silent);
        if run == Run::Watcher && (is_unplaced || !has_ended) {
            return wait.max(READING.saturating_sub(untouched));
        }
        wait
    }

    /// Gives `emit` each span with the `seq` of its event. Returns the `seqs` that it kept back.
    pub fn emit(
        &self,
        held: &HeldTurn,
        which: SpansToSend,
        emit: &mut impl FnMut(u64, Span),
    ) -> Vec<u64> {
        let is_over = which == SpansToSend::All;
        let start = if self.is_outside_turns() {
            self.turn.last
        } else {
            let called = self.parent.and_then(|parent| parent.called);
            self.session.start_of(&self.turn, called)
        };
        if is_over && held.owes_span == Some(true) {
            let id = turn_span(&self.session.model.id, &self.turn.id);
            let position = Position {
                trace: self.trace_of(id),
                parent: self.parent.map(|parent| parent.id),
            };
            let span = position.invoke_agent(id, self.session, &self.turn, start, &held.events);
            emit(held.events[0].seq, span);
        }
        let mut unsent = Vec::new();
        let revisable = held.revisable();
        for (request, response) in held.requests(start) {
            if which == SpansToSend::Final
                && revisable.is_some_and(|seq| request.seqs.contains(&seq))
            {
                unsent.extend(request.seqs);
            } else if has_span(&request.usage) {
                let position = self.position_of(request.id, request.time);
                emit(request.seqs[0], position.chat(&request, &response));
            }
        }
        for call in held.calls() {
            if is_over || call.result.is_some() {
                let position = self.position_of(call.event.id, call.event.time);
                emit(call.event.seq, position.execute_tool(&call));
            } else {
                unsent.push(call.event.seq);
            }
        }
        unsent
    }

    fn trace_of(&self, turn: Id) -> Id {
        self.parent.map_or(turn, |parent| parent.trace)
    }

    /// Where an event's span goes. One outside any turn, such as a compaction's request, goes
    /// under the turn that was running.
    fn position_of(&self, event: Id, time: Time) -> Position {
        let turn_id = if self.is_outside_turns() {
            self.session.turn_id_at(time)
        } else {
            Some(self.turn.id.as_str())
        };
        let parent = turn_id.map(|id| turn_span(&self.session.model.id, id));
        Position {
            trace: parent.map_or(event, |turn| self.trace_of(turn)),
            parent,
        }
    }
}

/// A revision that changes no count would look like a further request. A request that has no
/// counts yet is one.
fn has_span(usage: &Usage) -> bool {
    !usage.tokens.is_zero() || usage.earlier.is_none() && !usage.is_void()
}
