//! Finds the latest events that hold a phrase, by reading the log backwards.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use anyhow::Result;

use super::answer::{Excerpt, Hits, Quote};
use super::pattern;
use super::question::Search;
use crate::event::{Kind, Time};
use crate::report::filter::Filter;
use crate::report::reports::Reports;
use crate::store::{Passage, Segment, Selection, Text};

fn latest_first(quote: &Quote) -> Reverse<(Time, u64)> {
    Reverse((quote.time, quote.seq))
}

impl Reports {
    pub(super) fn search_phrase(
        &self,
        filter: &Filter,
        search: &Search,
        limit: usize,
    ) -> Result<Hits> {
        let mut quotes = self.latest_quotes(filter, search, limit.saturating_add(1))?;
        let has_more = quotes.len() > limit;
        quotes.truncate(limit);
        let labels = self.labels(quotes.iter().map(|quote| (&*quote.context, quote.time)))?;
        let rows = quotes.into_iter().zip(labels);
        Ok(Hits {
            rows: rows
                .map(|(quote, turn)| quote.into_hit(turn, Vec::new()))
                .collect(),
            has_more,
        })
    }

    fn latest_quotes(&self, filter: &Filter, search: &Search, wanted: usize) -> Result<Vec<Quote>> {
        let plain = pattern::in_plain_text(&[&search.text])?;
        let stored = pattern::in_stored_text(&[&search.text])?;
        let selector = self.selector(filter)?;
        let selection = Selection {
            text: Text::With,
            ..selector.selection(&search.kinds())
        };
        let own_calls = self.own_calls(&selection)?;
        // Once there are enough matches, nothing before the oldest of them need be read.
        let floor = AtomicI64::new(i64::MIN);
        let is_recent = |time: Time| time.0 >= floor.load(Relaxed);
        let of_segment = |segment: Segment| {
            let text = segment.text()?;
            // A title is not part of that text.
            if !selection.kinds.contains(&Kind::Session) && !stored.is_match(&text) {
                return Ok(Vec::new());
            }
            let mut entries = segment.entries()?;
            entries.retain(|entry| {
                let event = &entry.event;
                is_recent(event.time)
                    && selector.admits(&event.context, event.time)
                    && (event.body.kind() == Kind::Session || stored.is_match(entry.text.of(&text)))
                    && !own_calls.include(event)
            });
            entries.sort_by_cached_key(|entry| Reverse((entry.event.time, entry.event.seq)));
            let quotes = entries.iter().filter_map(|entry| {
                let passage = Passage::of(entry, &segment, &text)?;
                let excerpt = Excerpt::new(&passage.text, plain.find(&passage.text)?.range(), []);
                Some(Quote::new(&entry.event.context, &passage, excerpt))
            });
            Ok(quotes.take(wanted).collect())
        };
        let mut quotes: Vec<Quote> = Vec::new();
        self.store
            .decode_latest_first(&selection, is_recent, of_segment, |more| {
                quotes.extend(more);
                if quotes.len() >= wanted {
                    quotes.sort_by_key(latest_first);
                    quotes.truncate(wanted);
                    floor.store(quotes[wanted - 1].time.0, Relaxed);
                }
            })?;
        quotes.sort_by_key(latest_first);
        Ok(quotes)
    }
}
