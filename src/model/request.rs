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
        let index = *self.indexes.entry(usage.request_id).or_insert(next);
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
        let costs = request.usage.cost_usd.zip(usage.cost_usd);
        request.usage.cost_usd = costs.map(|(before, more)| before + more);
        request.usage.tokens += usage.tokens;
        request.usage.revision = usage.revision;
        request.seqs.push(event.seq);
        Some(index)
    }
}
