//! Holds each turn back until it has settled, since a span cannot be changed once it is sent.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use minicbor::{Decode, Encode};
use opentelemetry_proto::tonic::trace::v1::Span;

use super::outline::{Outlines, TRACED};
use super::settling::{READING, Share, View};
use super::turn::Turn;
use crate::event::Event;
use crate::sinks::feed::Feed;

/// Past so many held events, without and with text, the largest turn sends the spans that it has.
const MAX_HELD: [usize; 2] = [50_000, 2000];

pub struct Tracer {
    feed: Feed,
    outlines: Outlines,
    /// By session and turn. The turn is empty for events outside any.
    turns: BTreeMap<(String, String), Turn>,
    recalled: Option<Memory>,
    pub expects_more: bool,
    pub wake_in: Option<Duration>,
}

/// Only positions in the store, so that no text is kept where `forget` does not look.
#[derive(Default, Encode, Decode)]
struct Memory {
    #[n(0)]
    held: Vec<u64>,
    #[n(1)]
    spent: Vec<u64>,
    /// For each turn whose own span is still to be sent, its latest event.
    #[n(2)]
    owing: Vec<u64>,
}

impl Tracer {
    pub fn new(feed: Feed) -> Tracer {
        let (outlines, turns) = Default::default();
        Tracer {
            feed,
            outlines,
            turns,
            recalled: None,
            expects_more: false,
            wake_in: None,
        }
    }

    pub fn memory(&self) -> Option<Vec<u8>> {
        let mut memory = Memory::default();
        for turn in self.turns.values() {
            memory
                .held
                .extend(turn.events.iter().map(|event| event.seq));
            memory.spent.extend(&turn.spent);
            memory.owing.extend(
                turn.events
                    .last()
                    .filter(|_| turn.owes_span == Some(true))
                    .map(|event| event.seq),
            );
        }
        minicbor::to_vec(&memory)
            .ok()
            .filter(|_| !memory.held.is_empty())
    }

    pub fn recall(&mut self, memory: Option<&[u8]>) {
        self.recalled = memory.and_then(|bytes| minicbor::decode(bytes).ok());
    }

    fn hold(&mut self, event: Event) -> &mut Turn {
        let key = (
            event.context.session_id.clone(),
            event.context.turn_id.clone().unwrap_or_default(),
        );
        let turn = self.turns.entry(key).or_insert_with(Turn::new);
        turn.events.push(event);
        turn
    }

    fn reload(
        &mut self,
        Memory {
            mut held,
            mut spent,
            mut owing,
        }: Memory,
    ) -> Result<()> {
        [&mut held, &mut spent, &mut owing]
            .into_iter()
            .for_each(|seqs| seqs.sort_unstable());
        for event in self.feed.again(&held)? {
            let seq = event.seq;
            let turn = self.hold(event);
            turn.spent
                .extend(spent.binary_search(&seq).is_ok().then_some(seq));
            turn.owes_span = Some(owing.binary_search(&seq).is_ok());
        }
        Ok(())
    }

    /// Takes the next events, and gives `emit` each span that has settled with the `seq` of its event.
    pub fn trace(
        &mut self,
        events: Vec<Event>,
        caught_up: bool,
        mut emit: impl FnMut(u64, Span),
    ) -> Result<()> {
        self.recalled
            .take()
            .map_or(Ok(()), |memory| self.reload(memory))?;
        let now = Instant::now();
        for event in events
            .into_iter()
            .filter(|event| TRACED.contains(&event.body.kind()))
        {
            self.hold(event).touched = now;
        }
        let sessions = self
            .turns
            .keys()
            .map(|(session, _)| session.clone())
            .collect();
        self.outlines
            .refresh(&self.feed.store, self.feed.rest.since, sessions)?;

        let held = |turn: &Turn| turn.events.len() - turn.spent.len();
        let is_crowded = self.turns.values().map(held).sum::<usize>()
            > MAX_HELD[usize::from(self.feed.rest.text)];
        let largest = self.turns.values().map(held).max().unwrap_or_default();
        let (outlines, expects_more, mut waits) = (&self.outlines, self.expects_more, Vec::new());
        self.turns.retain(|(session, name), turn| {
            // Without an outline, its events have been forgotten.
            let Some(outline) = outlines.get(session) else {
                return false;
            };
            let Some(extent) = outline.turns.get(name) else {
                return false;
            };
            turn.owes_span
                .get_or_insert(!name.is_empty() && turn.events[0].seq == extent.first_seq);
            let view = View {
                session,
                name,
                outline,
                extent,
                anchor: outlines.anchor(session),
            };
            let is_whole = turn
                .events
                .last()
                .is_some_and(|last| last.seq >= extent.last_seq);
            let wait = view.time_to_settle(turn, expects_more);
            if wait.is_zero()
                && (is_whole || caught_up && (!expects_more || turn.touched.elapsed() > READING))
            {
                view.emit(turn, Share::All, &mut emit);
                return false;
            }
            // A single run may be the machine's last, as on a CI runner, so it keeps back no tokens.
            let is_last = caught_up && !expects_more;
            if is_last || is_crowded && held(turn) > largest / 2 {
                let unsent = view.emit(
                    turn,
                    if is_last {
                        Share::Counted
                    } else {
                        Share::Final
                    },
                    &mut emit,
                );
                turn.shrink(&unsent);
            }
            waits.push(wait.max(Duration::from_millis(50)));
            true
        });
        self.wake_in = waits.into_iter().min();
        Ok(())
    }
}
