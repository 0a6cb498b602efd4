//! Plays sessions again as if they had been compacted early.

use super::evidence::Evidence;
use super::finding::Topic;
use crate::event::Tokens;
use crate::model::SessionTree;
use crate::pricing::rounded;
use crate::report::context::{History, Request};

/// A context over so many tokens is a long one.
pub const LONG_CONTEXT: i64 = 100_000;
/// The simulation compacts a context that is over this.
pub const COMPACT_AT: i64 = 80_000;
/// The tokens of a compaction's summary.
pub const SUMMARY: i64 = 4_000;
/// The tokens of the files that are read again after it.
pub const READ_AGAIN: i64 = 20_000;

#[derive(Default)]
pub struct EarlyCompaction {
    savings: Evidence,
    long_requests: i64,
    long_dollars: f64,
}

impl EarlyCompaction {
    pub fn add(&mut self, history: &History, tree: &SessionTree) {
        let Some(first) = history.requests.first() else {
            return;
        };
        // The instructions and tools stay. A period that begins within a session hides their size.
        let instructions = first.size().min(READ_AGAIN as f64);
        let left = instructions + (SUMMARY + READ_AGAIN) as f64;
        let mut removed = 0.0;
        let mut size_before = 0.0;
        for request in &history.requests {
            if request.tokens.context() > LONG_CONTEXT && request.rates.is_some() {
                self.long_requests += 1;
                self.long_dollars += request.dollars();
            }
            if request.starts_anew {
                removed = 0.0;
            }
            removed = f64::min(removed, (request.size() - left).max(0.0));
            let mut compactions = 0;
            let mut saved = 0.0;
            if !request.starts_anew && size_before > COMPACT_AT as f64 {
                compactions = i64::from(request.rates.is_some());
                saved -= price_of_compacting(request, size_before);
                removed = f64::min(removed + size_before - left, request.size() - instructions);
            }
            size_before = request.size() - removed;
            if removed > 0.0 {
                let places = instructions..instructions + removed;
                saved += request.paid_for(places).unwrap_or(0.0);
                let turn = tree.locate_event(&request.context, request.time);
                self.savings.add(turn, compactions, saved);
            }
        }
    }

    pub fn finish(self) -> Option<(Topic, Evidence)> {
        let topic = Topic::LongContext {
            long_requests: self.long_requests,
            long_requests_usd: rounded(self.long_dollars),
        };
        (self.long_requests > 0).then_some((topic, self.savings))
    }
}

/// Reading the context, writing a summary, and caching that with what is read again.
fn price_of_compacting(next: &Request, size: f64) -> f64 {
    let mut tokens = Tokens {
        cache_read: size as i64,
        output: SUMMARY,
        ..Tokens::default()
    };
    let anew = SUMMARY + READ_AGAIN;
    if next.tokens.cache_write == 0 {
        tokens.input = anew;
    } else {
        tokens.cache_write = anew;
    }
    if next.tokens.cache_write_1h > 0 {
        tokens.cache_write_1h = anew;
    }
    next.rates
        .map_or(0.0, |rates| rates.charge(&tokens).total())
}
