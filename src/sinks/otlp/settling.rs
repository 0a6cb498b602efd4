//! When a held turn has settled, and which of its spans go where.

use std::time::Duration;

use opentelemetry_proto::tonic::trace::v1::Span;

use super::outline::{Anchor, Extent, Outline, turn_id};
use super::spans::Place;
use super::turn::Turn;
use crate::event::{AgentName, Body, Event, Time};

/// After a turn's end, a watcher waits for the lines that may still raise its last count.
const SETTLING: Duration = Duration::from_secs(1);
/// A watcher that has a backlog may not yet have read the rest of a turn, or a sub-agent's parent.
pub const READING: Duration = Duration::from_secs(10);
/// A turn with no end is over once it is silent for so long: after a reply, and in the middle of work.
const SILENCE_AFTER_REPLY: Duration = Duration::from_secs(300);
const SILENCE: Duration = Duration::from_secs(1800);

/// Which of a turn's spans to send.
#[derive(Clone, Copy, PartialEq)]
pub enum Share {
    All,
    /// Every request and each call that has its result. A count that still grows gets a further span.
    Counted,
    /// Only what cannot change.
    Final,
}

/// What the store knows about a held turn.
pub struct View<'a> {
    pub session: &'a str,
    pub name: &'a str,
    pub outline: &'a Outline,
    pub extent: &'a Extent,
    pub anchor: Option<Anchor>,
}

impl View<'_> {
    pub fn time_to_settle(&self, turn: &Turn, expects_more: bool) -> Duration {
        let View {
            name,
            outline,
            extent,
            anchor,
            ..
        } = self;
        let held = turn.touched.elapsed();
        // A transcript from a clock that runs ahead must settle too.
        let silent = Duration::from_millis(Time::now().since(extent.last)).max(held);
        let has_returned = extent.ends_in_reply()
            && anchor
                .is_some_and(|anchor| anchor.returned.max(Some(anchor.woken)) >= Some(extent.last));
        let has_ended = extent.end.is_some()
            || name.is_empty()
            || outline.prompted > extent.last
            || has_returned;
        // Some versions name a sub-agent only in the result of its call.
        let is_unplaced = outline.parent.is_some() && !anchor.is_some_and(|anchor| anchor.is_named);
        let silence = match (has_ended, extent.ends_in_reply()) {
            _ if is_unplaced
                && anchor
                    .is_some_and(|anchor| anchor.called.is_some() && anchor.returned.is_none()) =>
            {
                SILENCE
            }
            (true, _) if expects_more => SETTLING,
            (true, _) => Duration::ZERO,
            (false, true) => SILENCE_AFTER_REPLY,
            (false, false) => SILENCE,
        };
        let reading = if expects_more && (is_unplaced || !has_ended) {
            READING
        } else {
            Duration::ZERO
        };
        silence
            .saturating_sub(silent)
            .max(reading.saturating_sub(held))
    }

    /// Returns the `seqs` of the events whose spans it kept back.
    pub fn emit(&self, turn: &Turn, share: Share, emit: &mut impl FnMut(u64, Span)) -> Vec<u64> {
        let (id, is_over) = (turn_id(self.session, self.name), share == Share::All);
        let trace = |turn| self.anchor.map_or(turn, |anchor| anchor.trace);
        let start = if self.name.is_empty() {
            self.extent.last
        } else {
            self.outline.start_of(self.extent, self.anchor)
        };
        let own = Place {
            trace: trace(id),
            parent: self.anchor.map(|anchor| anchor.parent),
        };
        let inside = |event: &Event| match self.name {
            // Such as a compaction's request, which Claude Code records apart from the conversation.
            "" => {
                let running = self
                    .outline
                    .turn_at(event.time)
                    .map(|turn| turn_id(self.session, turn));
                Place {
                    trace: running.map_or(event.id, trace),
                    parent: running,
                }
            }
            _ => Place {
                parent: Some(id),
                ..own
            },
        };
        if is_over && turn.owes_span == Some(true) {
            let span = own.invoke_agent(
                id,
                &turn.events,
                start,
                self.extent,
                self.outline.subagent_type.as_deref(),
            );
            emit(turn.events[0].seq, span);
        }
        let mut unsent = Vec::new();
        // Claude Code may raise a request's count until the next one, or until a tool has answered it.
        let latest = turn
            .events
            .iter()
            .rfind(|event| matches!(event.body, Body::ToolResult(_) | Body::Usage(_)));
        let growing =
            latest.filter(|event| share == Share::Final && event.context.site.agent == crate::agents::claude::NAME);
        for request in turn.requests(start) {
            match growing.is_some_and(|event| request.seqs.contains(&event.seq)) {
                true => unsent.extend(request.seqs),
                false => emit(request.event.seq, inside(request.event).chat(&request)),
            }
        }
        for call in turn.calls() {
            match is_over || call.result.is_some() {
                true => emit(call.event.seq, inside(call.event).execute_tool(&call)),
                false => unsent.push(call.event.seq),
            }
        }
        unsent
    }
}
