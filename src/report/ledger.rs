//! One pass over the stored requests, which every figure about money comes from.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use foldhash::HashMap;
use serde::Serialize;

use super::outline::Outline;
use super::rebuilds::{Cause, Probe};
use super::stretch::{self, Folded, Piece, Stretch};
use super::{Filter, Spend, Totals};
use crate::event::{AgentName, Body, Kind, Time};
use crate::pricing::{self, Prices};
use crate::store::{Selection, Store};

/// How much of the store a ledger reads.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Enough for every grouping but by session and by turn.
    Requests,
    Turns,
}

impl Depth {
    pub(super) fn kinds(self) -> &'static [Kind] {
        match self {
            Depth::Requests => &[Kind::Usage, Kind::Compaction],
            Depth::Turns => &[
                Kind::Usage,
                Kind::Compaction,
                Kind::Session,
                Kind::Prompt,
                Kind::TurnEnd,
            ],
        }
    }
}

#[derive(Default)]
pub struct Ledger {
    /// Those that the filter selects.
    pub(super) stretches: Vec<Stretch>,
    /// Empty below [`Depth::Turns`].
    pub(super) outline: Outline,
    /// The hours in which each agent made a request, selected or not.
    pub(super) hours: BTreeSet<(AgentName, Time)>,
    pub(super) compactions: HashMap<String, Vec<Time>>,
    /// Each session's latest request so far.
    latest: HashMap<String, (Arc<str>, Probe)>,
}

/// A model, or one tier of it, that has no price.
#[derive(Clone, Debug, Serialize)]
pub struct Unpriced {
    pub model: String,
    pub tier: Option<String>,
    pub requests: u64,
    pub tokens: u64,
    /// For the `[prices]` table of `config.toml`.
    pub line_to_add: String,
}

impl Unpriced {
    pub fn new(model: &str, tier: Option<&str>, totals: &Totals) -> Unpriced {
        Unpriced {
            model: model.into(),
            tier: tier.map(str::to_owned),
            requests: totals.requests,
            tokens: totals.tokens(),
            line_to_add: pricing::line_to_add(model, tier, totals.cache_write > 0),
        }
    }

    /// The table for `config.toml`. A model's tiers are in order, and the line for a later one also serves the first.
    pub fn lines_to_add(models: &[Unpriced]) -> String {
        let lines = models
            .chunk_by(|a, b| a.model == b.model)
            .filter_map(<[_]>::last);
        lines.fold("[prices]".into(), |table, model| {
            table + "\n" + &model.line_to_add
        })
    }
}

/// The models in the whole store that have no price.
pub fn unpriced_models(store: &Store, prices: &Prices) -> Result<Vec<Unpriced>> {
    Ok(Ledger::load(store, prices, &Filter::default(), None, Depth::Requests)?.unpriced())
}

impl Ledger {
    pub(super) fn load(
        store: &Store,
        prices: &Prices,
        filter: &Filter,
        sessions: Option<HashSet<String>>,
        depth: Depth,
    ) -> Result<Ledger> {
        let (prices, mut ledger) = (Mutex::new(prices.clone()), Ledger::default());
        store.decode(
            // A session's title and its count of turns may come from after the period.
            &Selection {
                sessions,
                until: filter.until.filter(|_| depth == Depth::Requests),
                ..Selection::of(depth.kinds())
            },
            |block| stretch::fold(&block, &prices, filter, depth),
            |folded| ledger.absorb(folded, filter, depth),
        )?;
        if depth == Depth::Turns {
            ledger.outline.finish();
            for stretch in &mut ledger.stretches {
                stretch.place = ledger.outline.place(&stretch.spot()).unwrap_or_default();
            }
        }
        Ok(ledger)
    }

    fn absorb(&mut self, folded: Folded, filter: &Filter, depth: Depth) {
        for (spot, turn_id, body) in folded.other_events {
            match body {
                Body::Compaction(_) => self
                    .compactions
                    .entry(spot.context.session_id.clone())
                    .or_default()
                    .push(spot.time),
                _ => self.outline.add_event(&spot, turn_id, body, filter),
            }
        }
        let mut hour_before = None;
        for mut piece in folded.pieces {
            let Stretch { context, first, .. } = &piece.stretch;
            let hour = (
                context.site.agent,
                Time(first.0 - first.0.rem_euclid(Time::HOUR)),
            );
            if hour_before.replace(hour) != Some(hour) {
                self.hours.insert(hour);
            }
            let has_shrunk = self.follow(&mut piece);
            if depth == Depth::Turns {
                self.outline
                    .add_stretch(&piece.stretch, piece.turn_id, has_shrunk);
            }
            if piece.is_selected {
                self.stretches.push(piece.stretch);
            }
        }
    }

    /// Holds a piece against the one before it in its session. Returns whether the context began anew.
    fn follow(
        &mut self,
        Piece {
            stretch,
            ends,
            rebuilds,
            ..
        }: &mut Piece,
    ) -> bool {
        let Some((first, last)) = *ends else {
            return false;
        };
        let (session, latest) = (&stretch.context.session_id, (stretch.model.clone(), last));
        let before = match self.latest.get_mut(session) {
            Some(known) => Some(std::mem::replace(known, latest)),
            None => self.latest.insert(session.clone(), latest),
        };
        let opening = before
            .as_ref()
            .and_then(|(model, probe)| first.rebuild_after(probe, *model == stretch.model));
        for mut rebuild in rebuilds.drain(..).chain(opening) {
            let mut compactions = self.compactions.get(session).into_iter().flatten().rev();
            if compactions
                .find(|time| *time <= rebuild.between.end())
                .is_some_and(|time| rebuild.between.contains(time))
            {
                rebuild.cause = Cause::Compaction;
            }
            stretch.rebuilds.add(&rebuild);
        }
        before.is_some_and(|(_, probe)| first.context < probe.context)
    }

    pub fn spend(&self) -> Spend {
        let mut spend = Spend::default();
        self.stretches.iter().for_each(|stretch| spend.add(stretch));
        spend
    }

    pub fn first_request(&self) -> Option<Time> {
        self.stretches.iter().map(|stretch| stretch.first).min()
    }

    pub fn unpriced(&self) -> Vec<Unpriced> {
        let mut found = BTreeMap::<_, Totals>::new();
        for stretch in &self.stretches {
            let Some(tier) = &stretch.unpriced else {
                continue;
            };
            *found.entry((&stretch.model, tier)).or_default() += stretch.totals;
        }
        found
            .into_iter()
            .map(|((model, tier), totals)| Unpriced::new(model, tier.as_deref(), &totals))
            .collect()
    }
}
