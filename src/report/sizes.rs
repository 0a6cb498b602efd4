//! Splits a group of requests at a size that an updated price table has, and the index has not.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashMap;

use super::usage_table::{PricedGroup, UsageTable};
use crate::event::{Body, Kind, Time};
use crate::model::{Tally, postings};
use crate::pricing::Prices;
use crate::store::{Selection, Store};

/// A group's requests that have one rate.
#[derive(Default)]
struct Part {
    tally: Tally,
    times: Vec<Time>,
}

impl UsageTable {
    /// Whether a group holds requests that may differ in their rates.
    pub(super) fn needs_sizes(&self, prices: &mut Prices) -> bool {
        (self.groups.iter()).any(|group| prices.splits(&group.requests.class))
    }

    /// Replaces each such group by its parts. Only the log has each request's size.
    pub(super) fn split_by_size(&mut self, store: &Store, prices: &mut Prices) -> Result<()> {
        if !self.needs_sizes(prices) {
            return Ok(());
        }
        let mut parts = self.read_parts(store, prices)?;
        for (index, group) in std::mem::take(&mut self.groups).into_iter().enumerate() {
            match parts.remove(&index) {
                Some(parts) => self.push_parts(group, parts, prices),
                None => self.groups.push(group),
            }
        }
        Ok(())
    }

    /// By the index of their group, and then by the size that they are over.
    fn read_parts(
        &self,
        store: &Store,
        prices: &mut Prices,
    ) -> Result<HashMap<usize, BTreeMap<i64, Part>>> {
        let mut by_session = HashMap::<&str, Vec<usize>>::default();
        for (index, group) in self.groups.iter().enumerate() {
            if prices.splits(&group.requests.class) {
                let session_id = &self.tree.sessions[group.session].id;
                by_session.entry(session_id).or_default().push(index);
            }
        }
        let selection = Selection {
            since: self.filter.since,
            until: self.filter.until,
            sessions: Some(by_session.keys().map(|&id| id.to_owned()).collect()),
            ..Selection::of(&[Kind::Usage])
        };
        let mut parts = HashMap::<usize, BTreeMap<i64, Part>>::default();
        store.scan(&selection, |event| {
            let Body::Usage(usage) = &event.body else {
                return;
            };
            for (class, tally) in postings(usage) {
                let holds_it = |&&index: &&usize| {
                    let group = &self.groups[index].requests;
                    (group.first_seq..=group.last_seq).contains(&event.seq)
                        && (group.first..=group.last).contains(&event.time)
                        && group.class == class
                };
                if let Some(&index) = by_session[&*event.context.session_id].iter().find(holds_it) {
                    let over = prices.exact_step(usage, &class, &tally);
                    let part = parts.entry(index).or_default().entry(over).or_default();
                    part.tally.absorb(&tally);
                    part.times.push(event.time);
                }
            }
        })?;
        Ok(parts)
    }

    fn push_parts(&mut self, whole: PricedGroup, parts: BTreeMap<i64, Part>, prices: &mut Prices) {
        let mut rebuilds = whole.requests.tally.rebuilds.clone();
        for (over, mut part) in parts {
            let its_own = rebuilds.extract_if(.., |rebuild| part.times.contains(&rebuild.time));
            part.tally.rebuilds = its_own.collect();
            let mut requests = whole.requests.clone();
            requests.class.over = over;
            requests.tally = part.tally;
            self.groups.push(PricedGroup {
                rates: prices.rates(&requests.class, requests.first),
                requests,
                ..whole
            });
        }
    }
}
