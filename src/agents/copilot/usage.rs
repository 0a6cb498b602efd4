//! The requests that a transcript tells of.

use std::collections::BTreeMap;

use super::requests::{self, Carrier, Counts, MessageKey};
use super::state::{At, LineParser, Message, Total};
use crate::agents::emitter::Emitter;
use crate::event::{Completion, Id, Tokens, Usage};
use crate::json::Str;

/// Bounds the saved state, and the requests that a damaged total can make.
const MAX_MESSAGES: usize = 20_000;

/// A request that gets a share of a run's total.
struct Share {
    id: Id,
    message: Message,
}

impl LineParser {
    pub(super) fn begin_run(&mut self) {
        self.meter.has_records = false;
        self.meter.messages.clear();
    }

    pub(super) fn usage_record(&mut self, at: &At, out: &mut Emitter) {
        self.meter.has_rows = true;
        self.meter.has_records = true;
        self.meter.messages.clear();
        let counts = &at.data.usage;
        let usage = self.whole_request(counts.model, counts.into());
        requests::state(self.context(at.agent, out), at.time, usage, out);
    }

    /// A compaction, or a question on the side.
    pub(super) fn side_request(&mut self, at: &At, model: Str, counts: Counts, out: &mut Emitter) {
        let usage = Usage {
            side_request: true,
            ..self.whole_request(model, counts)
        };
        requests::state(self.context(at.agent, out), at.time, usage, out);
    }

    fn whole_request(&self, model: Str, counts: Counts) -> Usage {
        let model = model.owned().unwrap_or_else(|| self.meter.model.clone());
        let id = counts.request_id(&self.session, &model);
        requests::usage(id, &model, counts.tokens(), Carrier::Line)
    }

    /// Counts a message's output at once, since a killed run never gives its total.
    pub(super) fn count_message(&mut self, at: &At, out: &mut Emitter) {
        if let Some(model) = at.data.model.owned() {
            self.meter.model = model;
        }
        // This field came with the rows.
        self.meter.has_rows |= at.data.rte.is_some();
        if self.meter.has_records {
            return;
        }
        self.follows_database |= self.meter.has_rows;
        let mut message = self.message_at(at, &self.meter.model);
        message.output = at.data.output_tokens;
        if let Some(output) = message.output {
            message.twin = self.meter.message_ids.add(self.message_id(&message));
            let tokens = Tokens {
                output: output as i64,
                ..Tokens::default()
            };
            let id = self.message_id(&message);
            let usage = Usage {
                completion: Completion::Unfinished { expected: tokens },
                ..requests::usage(id, &message.model, tokens, Carrier::Message)
            };
            requests::state(self.context(at.agent, out), at.time, usage, out);
        }
        if self.meter.messages.len() < MAX_MESSAGES {
            self.meter.messages.push(message);
        }
    }

    fn message_at(&self, at: &At, model: &str) -> Message {
        Message {
            time: at.time,
            agent: at.agent.into(),
            turn: self.turn_id(at.agent).map(String::from),
            model: model.into(),
            output: None,
            twin: 0,
        }
    }

    fn message_id(&self, message: &Message) -> Id {
        let key = MessageKey::new(&self.session, &message.agent, &message.model);
        match message.output {
            Some(output) => key.id_with_output(message.time, output, message.twin),
            None => key.id(message.time),
        }
    }

    /// Keeps a shutdown's totals, and returns those that they go on from.
    pub(super) fn note_totals(&mut self, at: &At) -> BTreeMap<String, Total> {
        let mut earlier = std::mem::take(&mut self.meter.totals);
        for (model, metrics) in &at.data.metrics.0 {
            let total = Total {
                requests: metrics.requests.count,
                counts: Counts::from(&metrics.usage),
            };
            self.meter.totals.insert(model.text().into(), total);
        }
        // Totals have run on over a resume for as long as the line has had this field.
        if at.data.file_size.is_none() {
            earlier.clear();
        }
        earlier
    }

    pub(super) fn count_run(&mut self, at: &At, out: &mut Emitter) {
        let earlier = self.note_totals(at);
        for (model, total) in &self.meter.totals {
            let before = earlier.get(model).copied().unwrap_or_default();
            if !self.meter.has_records && total.requests > before.requests {
                let shares = self.shares(at, model, total.requests - before.requests);
                self.share_out(total.counts.tokens() - before.counts.tokens(), &shares, out);
            }
        }
        self.meter.messages.clear();
    }

    /// The run's requests to one model, of which its total says there were `count`.
    fn shares(&self, at: &At, model: &str, count: u64) -> Vec<Share> {
        let all = self.meter.messages.iter();
        let mut messages: Vec<_> = all.filter(|message| message.model == model).collect();
        // One response can be split into several messages.
        if messages.iter().any(|message| message.output.is_some()) {
            messages.retain(|message| message.output.is_some());
        }
        let mut shares = Vec::new();
        let mut ids = foldhash::HashSet::default();
        for message in messages {
            let id = self.message_id(message);
            if ids.insert(id) {
                let message = message.clone();
                shares.push(Share { id, message });
            }
        }
        // No row could take the place of a request that has no message.
        if !self.meter.has_rows {
            for number in shares.len() as u64..count.min(MAX_MESSAGES as u64) {
                shares.push(Share {
                    id: at.id.with(model).with_number(number),
                    message: self.message_at(at, model),
                });
            }
        }
        shares
    }

    /// Nothing tells how a total was divided, so the parts are equal. All of it on one request would
    /// put it on one turn, and at the price of a long context.
    fn share_out(&self, total: Tokens, shares: &[Share], out: &mut Emitter) {
        let known_output = |share: &Share| share.message.output.unwrap_or(0) as i64;
        let mut rest = total;
        rest.output -= shares.iter().map(known_output).sum::<i64>();
        rest = rest.max(Tokens::default());
        for (index, share) in shares.iter().enumerate() {
            let mut tokens = part_of(rest, (shares.len() - index) as i64);
            rest = rest - tokens;
            tokens.output += known_output(share);
            let message = &share.message;
            let thread = self.thread(&message.agent);
            let context = thread.context(&self.here, message.turn.as_deref(), out);
            let usage = requests::usage(share.id, &message.model, tokens, Carrier::Shutdown);
            requests::state(context, message.time, usage, out);
        }
    }
}

fn part_of(tokens: Tokens, parts: i64) -> Tokens {
    Tokens {
        input: tokens.input / parts,
        cache_read: tokens.cache_read / parts,
        cache_write: tokens.cache_write / parts,
        output: tokens.output / parts,
        reasoning: tokens.reasoning / parts,
        ..Tokens::default()
    }
}
