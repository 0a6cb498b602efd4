//! For the reports that are not about money: which events a filter selects, and the turn that each is in.

use std::sync::Arc;

use anyhow::Result;
use foldhash::HashSet;

use super::usage::Subject;
use super::{Depth, Filter, Reports};
use crate::event::{Context, Id, Kind, Time};
use crate::store::Selection;

pub(super) struct Selector<'a> {
    filter: &'a Filter,
    /// Only a request names its model, so a model stands for the turns that used it.
    turns: Option<HashSet<Id>>,
}

fn turn_key(context: &Context) -> Id {
    Id::of(&context.session_id).with(context.turn_id.as_deref().unwrap_or_default())
}

impl Selector<'_> {
    pub fn selection(&self, kinds: &[Kind]) -> Selection {
        let Filter { since, until, sessions, .. } = self.filter;
        Selection { since: *since, until: *until, sessions: sessions.clone(), ..Selection::of(kinds) }
    }

    pub fn admits(&self, context: &Context) -> bool {
        self.filter.admits(context) && self.turns.as_ref().is_none_or(|turns| turns.contains(&turn_key(context)))
    }
}

impl Reports {
    pub(super) fn selector<'a>(&self, filter: &'a Filter) -> Result<Selector<'a>> {
        let ledger = filter
            .model
            .as_ref()
            .map(|_| self.ledger(&Filter { since: None, until: None, ..filter.clone() }, Depth::Requests));
        let turns = ledger
            .transpose()?
            .map(|ledger| ledger.stretches.iter().map(|stretch| turn_key(&stretch.context)).collect());
        Ok(Selector { filter, turns })
    }

    /// The turn that each of these happened in.
    pub(super) fn subjects<'a>(
        &self,
        events: impl Iterator<Item = (&'a Arc<Context>, Time)> + Clone,
    ) -> Result<Vec<Subject>> {
        let sessions = Some(events.clone().map(|(context, _)| context.session_id.clone()).collect());
        let ledger = self.ledger(&Filter { sessions, ..Filter::default() }, Depth::Turns)?;
        let subject = |(context, time): (&Arc<Context>, Time)| match ledger.outline.place(context, time) {
            Some(place) => ledger.turn_subject(place),
            None => Subject {
                session_id: context.root().into(),
                turn_number: None,
                started: time,
                title: None,
                prompt: None,
            },
        };
        Ok(events.map(subject).collect())
    }
}
