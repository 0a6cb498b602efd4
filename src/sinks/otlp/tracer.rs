//! Holds each turn back until it has settled, since a span cannot be changed once it is sent.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use minicbor::{Decode, Encode};
use opentelemetry_proto::tonic::trace::v1::Span;

use super::flush::{READING, Run, SpansToSend, StoredTurn};
use super::held::HeldTurn;
use super::sessions::{TRACED, TracedSessions};
use crate::event::Event;
use crate::sinks::reader::{EventReader, Step};
use crate::store::Text;

/// Past so many held events, the largest turns send the spans that they have.
const MAX_HELD: usize = 50_000;
const MAX_HELD_WITH_TEXT: usize = 2000;
const SHORTEST_WAIT: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Tracer {
    sessions: TracedSessions,
    /// By the ids of session and turn.
    turns: BTreeMap<(String, Option<String>), HeldTurn>,
    pub wake_in: Option<Duration>,
}

/// Only positions in the store, so that no text is kept where `forget` does not look.
#[derive(Default, Encode, Decode)]
struct SavedState {
    #[n(0)]
    held: Vec<u64>,
    #[n(1)]
    spent: Vec<u64>,
    /// For each turn whose own span is still to be sent, its latest event.
    #[n(2)]
    owing: Vec<u64>,
}

impl Tracer {
    pub fn save_state(&self) -> Option<Vec<u8>> {
        if self.turns.is_empty() {
            return None;
        }
        let mut state = SavedState::default();
        for turn in self.turns.values() {
            state.held.extend(turn.events.iter().map(|event| event.seq));
            state.spent.extend(&turn.spent);
            if turn.owes_span == Some(true) {
                state
                    .owing
                    .extend(turn.events.last().map(|event| event.seq));
            }
        }
        minicbor::to_vec(&state).ok()
    }

    pub fn restore_state(&mut self, saved: &[u8], reader: &mut EventReader) -> Result<()> {
        let mut state: SavedState = minicbor::decode(saved).unwrap_or_default();
        state.held.sort_unstable();
        state.spent.sort_unstable();
        state.owing.sort_unstable();
        for event in reader.again(&state.held)? {
            let seq = event.seq;
            let turn = self.hold(event);
            if state.spent.binary_search(&seq).is_ok() {
                turn.spent.push(seq);
            }
            turn.owes_span = Some(state.owing.binary_search(&seq).is_ok());
        }
        Ok(())
    }

    fn hold(&mut self, event: Event) -> &mut HeldTurn {
        let key = (
            event.context.session_id.clone(),
            event.context.turn_id.clone(),
        );
        let turn = self.turns.entry(key).or_insert_with(HeldTurn::new);
        turn.events.push(event);
        turn
    }

    /// Takes the next events, and gives `emit` each span that has settled with the `seq` of its event.
    pub fn trace(
        &mut self,
        step: Step,
        reader: &EventReader,
        run: Run,
        mut emit: impl FnMut(u64, Span),
    ) -> Result<()> {
        let now = Instant::now();
        for event in step.events {
            if TRACED.contains(&event.body.kind()) {
                self.hold(event).touched = now;
            }
        }
        let wanted = self
            .turns
            .keys()
            .map(|(session, _)| session.clone())
            .collect();
        self.sessions
            .refresh(reader.store(), reader.reading().since, wanted)?;

        let too_many = self.crowded_above(reader.reading().text);
        // A single run may be the machine's last, as on a CI runner, so it keeps back no tokens.
        let is_last_step = step.is_caught_up && run == Run::Single;
        let mut waits = Vec::new();
        for (key, mut held) in std::mem::take(&mut self.turns) {
            let Some(stored) = StoredTurn::of(&held, &self.sessions) else {
                continue;
            };
            let is_from_start = held.events[0].seq == stored.turn.first_seq;
            held.owes_span
                .get_or_insert(is_from_start && !stored.is_outside_turns());
            let is_whole = held
                .events
                .last()
                .is_some_and(|last| last.seq >= stored.turn.last_seq);
            let is_left_alone = step.is_caught_up && held.touched.elapsed() > READING;
            let wait = stored.time_to_settle(&held, run);
            if wait.is_zero() && (is_whole || is_last_step || is_left_alone) {
                stored.emit(&held, SpansToSend::All, &mut emit);
                continue;
            }
            if is_last_step {
                let unsent = stored.emit(&held, SpansToSend::Counted, &mut emit);
                held.shrink(&unsent);
            } else if held.count_unspent() > too_many {
                let unsent = stored.emit(&held, SpansToSend::Final, &mut emit);
                held.shrink(&unsent);
            }
            waits.push(wait.max(SHORTEST_WAIT));
            self.turns.insert(key, held);
        }
        self.wake_in = waits.into_iter().min();
        Ok(())
    }

    /// How many events a turn may now hold without sending what it has.
    fn crowded_above(&self, text: Text) -> usize {
        let limit = match text {
            Text::Without => MAX_HELD,
            Text::With => MAX_HELD_WITH_TEXT,
        };
        let sizes = self.turns.values().map(HeldTurn::count_unspent);
        if sizes.clone().sum::<usize>() <= limit {
            return usize::MAX;
        }
        sizes.max().unwrap_or_default() / 2
    }
}
