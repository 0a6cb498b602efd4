//! Whole requests, out of their first events and their revisions.

use std::sync::Arc;

use foldhash::HashMap;

use crate::event::{Body, Context, Event, Id, Time, Usage};

/// A model request, with every count that has come for it.
#[derive(Clone, Debug)]
pub struct Request {
    /// The id, time and context are those of its first event.
    pub id: Id,
    pub time: Time,
    pub context: Arc<Context>,
    /// The sum of its events. It has `earlier` only if the first of those was itself a
    /// difference, as when the request's beginning was forgotten or sent before.
    pub usage: Usage,
    /// Of its events, in order.
    pub seqs: Vec<u64>,
}

impl Request {
    fn revise(&mut self, difference: &Usage) {
        let sum = &self.usage;
        let mut revised = Usage {
            tokens: sum.tokens + difference.tokens,
            earlier: sum.earlier,
            earlier_completion: sum.earlier_completion,
            side_request: sum.side_request,
            ..difference.clone()
        };
        // What was taken back whole leaves nothing, also where it had no price.
        if !sum.is_void() || sum.earlier.is_some() {
            let costs = sum.cost_usd.zip(difference.cost_usd);
            revised.cost_usd = costs.map(|(before, more)| before + more);
            let extras = [sum.estimated_extra_usd, difference.estimated_extra_usd];
            revised.estimated_extra_usd = extras.into_iter().flatten().reduce(|a, b| a + b);
        }
        if revised.completion.is_finished() && revised.earlier.is_none() {
            revised.estimated_extra_usd = None;
        }
        self.usage = revised;
    }
}

/// Requests in the order of their first events.
#[derive(Default)]
pub struct Requests {
    pub list: Vec<Request>,
    indexes: HashMap<Id, usize>,
}

impl Requests {
    /// Takes the next event. For a `usage` event, it returns the index of its request.
    pub fn add(&mut self, event: &Event) -> Option<usize> {
        let Body::Usage(usage) = &event.body else {
            return None;
        };
        let next = self.list.len();
        let known = self.indexes.entry(usage.request_id).or_insert(next);
        // Without the request's beginning, its move to another model is no sum under either.
        if let Some(request) = self.list.get(*known)
            && request.usage.earlier.is_some()
            && request.usage.model != usage.model
        {
            *known = next;
        }
        let index = *known;
        let Some(request) = self.list.get_mut(index) else {
            self.list.push(Request {
                id: event.id,
                time: event.time,
                context: event.context.clone(),
                usage: usage.clone(),
                seqs: vec![event.seq],
            });
            return Some(index);
        };
        request.revise(usage);
        request.seqs.push(event.seq);
        Some(index)
    }
}
