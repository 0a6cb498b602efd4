//! The events of a turn that are held back, and how they group into requests and calls.

use std::time::Instant;

use foldhash::HashMap;

use crate::event::{AgentName, Body, Event, Id, Time, ToolCall, Usage};

/// When a turn goes on after some of its spans were sent, these latest events give the next ones their start.
const KEPT_TAIL: usize = 32;

pub struct Turn {
    /// Never empty.
    pub events: Vec<Event>,
    /// The sorted `seqs` of those that are kept only as context: their spans were sent.
    pub spent: Vec<u64>,
    /// Whether the turn's own span is still to be sent, once that is known.
    pub owes_span: Option<bool>,
    pub touched: Instant,
}

/// A model request, with every count that has come for it.
pub struct Request<'a> {
    pub event: &'a Event,
    pub usage: Usage,
    pub start: Time,
    pub end: Time,
    pub replies: Vec<&'a str>,
    pub seqs: Vec<u64>,
}

pub struct Call<'a> {
    pub event: &'a Event,
    pub call: &'a ToolCall,
    pub result: Option<&'a Event>,
    /// For a call that a code-mode script made, the event of the call that ran the script.
    pub script: Option<Id>,
}

impl Turn {
    pub fn new() -> Turn {
        Turn {
            events: Vec::new(),
            spent: Vec::new(),
            owes_span: None,
            touched: Instant::now(),
        }
    }

    fn is_spent(&self, event: &Event) -> bool {
        self.spent.binary_search(&event.seq).is_ok()
    }

    /// A request runs from the input before it to the last thing that it put out. Claude Code records
    /// the usage with the first of those things, and Codex after them all.
    pub fn requests(&self, start: Time) -> Vec<Request<'_>> {
        let (mut requests, mut places) = (Vec::<Request>::new(), HashMap::<_, usize>::default());
        let (mut input, mut response, mut current) =
            (start, None::<(Time, Time, Vec<&str>)>, None::<usize>);
        for event in &self.events {
            let time = event.time;
            match &event.body {
                Body::Prompt(_) => input = time,
                Body::ToolResult(result) if !result.nested => input = time,
                Body::Reply(_) | Body::ToolCall(ToolCall { nested: false, .. }) => {
                    let text = if let Body::Reply(reply) = &event.body {
                        reply.text.as_deref()
                    } else {
                        None
                    };
                    if event.context.site.agent == crate::agents::codex::NAME {
                        let (_, end, replies) = response.get_or_insert((input, time, Vec::new()));
                        *end = time;
                        replies.extend(text);
                    } else if let Some(request) = current.map(|place| &mut requests[place]) {
                        request.end = request.end.max(time);
                        request.replies.extend(text);
                    }
                }
                Body::Usage(_) if self.is_spent(event) => (response, current) = (None, None),
                Body::Usage(usage) => match places.get(&usage.request_id) {
                    Some(&place) => requests[place].grow(event, usage),
                    None => {
                        let (start, end, replies) =
                            response.take().unwrap_or((input, time, Vec::new()));
                        // A count that comes after its request was sent is no further wait for the model.
                        let start = if usage.earlier.is_some() {
                            end
                        } else {
                            start.min(end)
                        };
                        if usage.side_request.is_none() && usage.earlier.is_none() {
                            current = Some(requests.len());
                        }
                        input = input.max(end);
                        places.insert(usage.request_id, requests.len());
                        requests.push(Request {
                            event,
                            usage: usage.clone(),
                            start,
                            end,
                            replies,
                            seqs: vec![event.seq],
                        });
                    }
                },
                _ => {}
            }
        }
        requests
    }

    pub fn calls(&self) -> Vec<Call<'_>> {
        let (mut calls, mut open) = (Vec::<Call>::new(), HashMap::<&str, usize>::default());
        let mut script = None;
        for event in &self.events {
            match &event.body {
                Body::ToolCall(call) => {
                    if call.name == "exec" {
                        script = Some(event.id);
                    }
                    if !self.is_spent(event) {
                        open.insert(&call.call_id, calls.len());
                        calls.push(Call {
                            event,
                            call,
                            result: None,
                            script: script.filter(|_| call.nested),
                        });
                    }
                }
                Body::ToolResult(result) => {
                    if let Some(place) = open.remove(result.call_id.as_str()) {
                        calls[place].result = Some(event);
                    }
                }
                _ => {}
            }
        }
        calls
    }

    /// Lets go of what no later span needs, given the events whose spans were not sent.
    pub fn shrink(&mut self, unsent: &[u64]) {
        let tail = self.events[self.events.len().saturating_sub(KEPT_TAIL)].seq;
        self.events.retain(|event| {
            event.seq >= tail
                || matches!(event.body, Body::Prompt(_))
                || unsent.contains(&event.seq)
        });
        self.spent = self
            .events
            .iter()
            .map(|event| event.seq)
            .filter(|seq| !unsent.contains(seq))
            .collect();
    }
}

impl Request<'_> {
    fn grow(&mut self, event: &Event, more: &Usage) {
        self.usage.output += more.output;
        self.usage.reasoning += more.reasoning;
        self.usage.web_searches += more.web_searches;
        self.usage.cost_usd = self
            .usage
            .cost_usd
            .zip(more.cost_usd)
            .map(|(a, b)| crate::pricing::rounded(a + b));
        self.seqs.push(event.seq);
    }
}
