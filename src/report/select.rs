//! For the reports that are not about money: which events a filter selects, and the turn that each is in.

use anyhow::Result;
use foldhash::HashSet;

use super::spot::Spot;
use super::usage::Subject;
use super::{Depth, Filter, Reports};
use crate::event::{Body, Id, Kind};
use crate::store::{Block, Selection};

pub(super) struct Selector<'a> {
    filter: &'a Filter,
    /// Only a request names its model, so a model stands for the turns that used it.
    turns: Option<HashSet<Id>>,
}

fn turn_of(spot: &Spot) -> Id {
    Id::of(&spot.context.session_id).with_number(spot.turn.map_or(0, |turn| turn.0))
}

impl Selector<'_> {
    pub fn selection(&self, kinds: &[Kind]) -> Selection {
        let Filter {
            since,
            until,
            sessions,
            ..
        } = self.filter;
        Selection {
            since: *since,
            until: *until,
            sessions: sessions.clone(),
            ..Selection::of(kinds)
        }
    }

    pub fn admits(&self, spot: &Spot) -> bool {
        self.filter.covers(spot.time)
            && self.filter.admits(&spot.context)
            && self
                .turns
                .as_ref()
                .is_none_or(|turns| turns.contains(&turn_of(spot)))
    }
}

impl Reports {
    pub(super) fn selector<'a>(&self, filter: &'a Filter) -> Result<Selector<'a>> {
        let ledger = filter
            .model
            .as_ref()
            .map(|_| self.ledger(filter, Depth::Turns))
            .transpose()?;
        let turns = ledger.map(|ledger| {
            ledger
                .stretches
                .iter()
                .map(|stretch| turn_of(&stretch.spot()))
                .collect()
        });
        Ok(Selector { filter, turns })
    }

    /// The selected events of one kind, in `seq` order.
    pub(super) fn each(
        &self,
        filter: &Filter,
        kind: Kind,
        mut each: impl FnMut(Spot, Body),
    ) -> Result<()> {
        let selector = self.selector(filter)?;
        let of_block = |block: Block| {
            let mut events = Vec::new();
            block.view()?.each(kind, |head, body| {
                events.extend(Some((head.into(), body)).filter(|(spot, _)| selector.admits(spot)))
            })?;
            Ok(events)
        };
        self.store
            .decode(&selector.selection(&[kind]), of_block, |events| {
                events.into_iter().for_each(|(spot, body)| each(spot, body))
            })
    }

    /// The turn that each of these is in.
    pub(super) fn subjects<'a>(
        &self,
        spots: impl Iterator<Item = &'a Spot> + Clone,
    ) -> Result<Vec<Subject>> {
        let sessions = Some(
            spots
                .clone()
                .map(|spot| spot.context.session_id.clone())
                .collect(),
        );
        let ledger = self.ledger(
            &Filter {
                sessions,
                ..Filter::default()
            },
            Depth::Turns,
        )?;
        let subject = |spot: &Spot| match ledger.outline.place(spot) {
            Some(place) => ledger.turn_subject(place),
            None => Subject {
                session_id: spot.context.root().into(),
                turn_number: None,
                started: spot.time,
                title: None,
                prompt: None,
            },
        };
        Ok(spots.map(subject).collect())
    }
}
