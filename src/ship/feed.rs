//! The stored events as a sink may see them: priced, from its `since` on, and without text unless it asked.

use std::collections::VecDeque;

use anyhow::Result;

use crate::config::{Config, Home};
use crate::event::{Event, Time};
use crate::pricing::Prices;
use crate::store::{Selection, Store};

pub struct Feed {
    pub store: Store,
    prices: Prices,
    /// What is still to be read.
    pub rest: Selection,
    queue: VecDeque<Event>,
    pub step_events: usize,
}

/// The events between two positions of a cursor.
pub struct Step {
    pub events: Vec<Event>,
    pub reached: u64,
    pub caught_up: bool,
}

impl Feed {
    pub fn open(home: &Home, config: &Config, since: Option<Time>, text: bool) -> Result<Feed> {
        Ok(Feed {
            store: Store::open(home)?,
            prices: Prices::new(home, config)?,
            rest: Selection { since, text, ..Selection::default() },
            queue: VecDeque::new(),
            step_events: 1,
        })
    }

    /// The next events, up to the `seq` of `head`.
    pub fn next(&mut self, head: u64) -> Result<Step> {
        while self.queue.len() < self.step_events && self.rest.after_seq < head {
            let block = self.store.blocks(&self.rest).next().transpose()?;
            if let Some(block) = &block {
                self.queue.extend(block.events()?.into_iter().filter(|event| event.seq <= head));
            }
            self.rest.after_seq = block.map_or(head, |block| block.last_seq().min(head));
        }
        let mut events: Vec<_> = self.queue.drain(..self.step_events.min(self.queue.len())).collect();
        self.prepare(&mut events);
        let reached = self.queue.front().map_or(self.rest.after_seq, |next| next.seq - 1);
        Ok(Step { events, reached, caught_up: reached >= head })
    }

    /// Events that were fed before, by their sorted `seqs`, unless they have since been forgotten.
    pub fn again(&mut self, seqs: &[u64]) -> Result<Vec<Event>> {
        let mut events = self.store.events_at(seqs, self.rest.text)?;
        self.prepare(&mut events);
        Ok(events)
    }

    pub fn prepare(&mut self, events: &mut [Event]) {
        for event in events {
            self.prices.fill(event);
            if !self.rest.text {
                event.body.drop_text();
            }
        }
    }
}
