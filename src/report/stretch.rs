//! Prices the requests of one block, and folds those that no report would tell apart.

use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::outline::Place;
use super::rebuilds::{Probe, Rebuild};
use super::{Filter, Totals};
use crate::event::{Body, Context, Event, Time, Usage};
use crate::pricing::{Card, Charge, Prices};
use crate::store::Block;

/// Every time zone's midnight is at the start of a quarter of an hour.
const QUARTER: i64 = 15 * Time::MINUTE;

/// Requests in a row that share their turn, their model and their quarter of an hour.
pub(super) struct Stretch {
    pub context: Arc<Context>,
    pub model: Arc<str>,
    pub first: Time,
    pub last: Time,
    pub totals: Totals,
    pub charge: Charge,
    pub rebuilds: Vec<Rebuild>,
    /// The first and the last request that is part of the conversation.
    pub ends: Option<(Probe, Probe)>,
    pub peak_context: u64,
    /// For requests without a price, their tier.
    pub unpriced: Option<Option<String>>,
    /// One that the filter leaves out still tells what was cached for the next.
    pub is_selected: bool,
    /// Known once the ledger has its outline.
    pub place: Place,
}

/// What a block adds to a ledger.
#[derive(Default)]
pub(super) struct Folded {
    pub stretches: Vec<Stretch>,
    pub other_events: Vec<Event>,
}

struct Model {
    id: Arc<str>,
    card: Arc<Card>,
    is_admitted: bool,
}

pub(super) fn fold(block: &Block, prices: &Mutex<Prices>, filter: &Filter) -> Result<Folded> {
    let (mut folded, mut models) = (Folded::default(), Vec::<Model>::new());
    block.for_each(|event, _| {
        let Body::Usage(usage) = &event.body else { return folded.other_events.push(event) };
        let known = models.iter().rposition(|model| *model.id == usage.model).unwrap_or_else(|| {
            let card = prices.lock().expect("no holder panics").card(&usage.model);
            models.push(Model {
                id: usage.model.as_str().into(),
                card,
                is_admitted: filter.admits_model(&usage.model),
            });
            models.len() - 1
        });
        let (model, time) = (&models[known], event.time);
        let charge = model.card.rates(usage, time).map(|rates| rates.charge(usage));
        let unpriced = charge.is_none().then(|| usage.tier.clone());
        let goes_on = |stretch: &&mut Stretch| {
            Arc::ptr_eq(&stretch.context, &event.context)
                && Arc::ptr_eq(&stretch.model, &model.id)
                && stretch.first.0.div_euclid(QUARTER) == time.0.div_euclid(QUARTER)
                && filter.covers(stretch.first) == filter.covers(time)
                && stretch.unpriced == unpriced
        };
        let stretch = match folded.stretches.last_mut().filter(goes_on) {
            Some(stretch) => stretch,
            None => folded.stretches.push_mut(Stretch {
                context: event.context.clone(),
                model: model.id.clone(),
                first: time,
                last: time,
                totals: Totals::default(),
                charge: Charge::default(),
                rebuilds: Vec::new(),
                ends: None,
                peak_context: 0,
                unpriced,
                is_selected: model.is_admitted && filter.covers(time) && filter.admits(&event.context),
                place: Place::default(),
            }),
        };
        stretch.add(time, usage, charge.unwrap_or_default());
    })?;
    Ok(folded)
}

impl Stretch {
    fn add(&mut self, time: Time, usage: &Usage, charge: Charge) {
        let requests = u64::from(usage.earlier.is_none());
        let Usage { input, cache_read, cache_write, output, reasoning, .. } = *usage;
        let (cost_usd, unpriced_requests) = (charge.total(), if self.unpriced.is_some() { requests } else { 0 });
        self.totals +=
            Totals { requests, input, cache_read, cache_write, output, reasoning, cost_usd, unpriced_requests };
        self.charge.input += charge.input;
        self.charge.cache_read += charge.cache_read;
        self.charge.cache_write += charge.cache_write;
        self.charge.output += charge.output;
        (self.first, self.last) = (self.first.min(time), self.last.max(time));
        if requests == 0 || usage.side_request == Some(true) {
            return;
        }
        let probe = Probe::of(self.context.agent, time, usage, charge);
        self.peak_context = self.peak_context.max(probe.context);
        match &mut self.ends {
            Some((_, last)) => {
                self.rebuilds.extend(probe.rebuild_after(last, true));
                *last = probe;
            }
            None => self.ends = Some((probe, probe)),
        }
    }
}
