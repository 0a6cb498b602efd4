//! The stored events as a sink may see them: priced, from its `since` on, and without text unless it asked.

use std::collections::VecDeque;

use anyhow::Result;
use serde_json::Value;

use crate::config::Config;
use crate::event::{Body, Event, Time};
use crate::os::Home;
use crate::pricing::Prices;
use crate::privacy::Rules;
use crate::store::{Selection, Store};

pub struct Feed {
    pub store: Store,
    prices: Prices,
    rules: Rules,
    /// What is still to be read.
    pub rest: Selection,
    queue: VecDeque<Event>,
    queued_bytes: usize,
    /// A step ends with so many events, or with the one that brings its text to so many bytes.
    pub step_events: usize,
    pub step_bytes: usize,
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
            prices: Prices::new(config),
            rules: Rules::new(home, config)?,
            rest: Selection {
                since,
                text,
                ..Selection::default()
            },
            queue: VecDeque::new(),
            queued_bytes: 0,
            step_events: 1,
            step_bytes: 1,
        })
    }

    /// The next events, up to the `seq` of `head`.
    pub fn next(&mut self, head: u64) -> Result<Step> {
        while self.queue.len() < self.step_events
            && self.queued_bytes < self.step_bytes
            && self.rest.after_seq < head
        {
            let block = self.store.blocks(&self.rest).next().transpose()?;
            if let Some(block) = &block {
                // A folder may have been excluded since its events were stored.
                let is_excluded = |event: &Event| {
                    self.rules
                        .excludes(event.context.site.checkout.as_deref().as_slice())
                };
                let events = block
                    .events()?
                    .into_iter()
                    .filter(|event| event.seq <= head && !is_excluded(event));
                self.queue
                    .extend(events.inspect(|event| self.queued_bytes += text_bytes(event)));
            }
            self.rest.after_seq = block.map_or(head, |block| block.last_seq().min(head));
        }
        let (mut events, mut bytes) = (Vec::new(), 0);
        while events.len() < self.step_events
            && bytes < self.step_bytes
            && let Some(event) = self.queue.pop_front()
        {
            bytes += text_bytes(&event);
            events.push(event);
        }
        self.queued_bytes -= bytes;
        self.prepare(&mut events);
        let reached = self
            .queue
            .front()
            .map_or(self.rest.after_seq, |next| next.seq - 1);
        Ok(Step {
            events,
            reached,
            caught_up: reached >= head,
        })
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

fn text_bytes(event: &Event) -> usize {
    let text = match &event.body {
        Body::Prompt(prompt) => &prompt.text,
        Body::Reply(reply) => &reply.text,
        Body::ToolResult(result) => &result.output,
        Body::ToolCall(call) => return call.input.as_ref().map_or(0, value_bytes),
        _ => &None,
    };
    text.as_ref().map_or(0, String::len)
}

fn value_bytes(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(value_bytes).sum(),
            Value::Object(entries) => entries.values().map(value_bytes).sum(),
            _ => 0,
        }
}
