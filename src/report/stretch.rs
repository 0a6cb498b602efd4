//! Prices the requests of one block, and folds those that no report would tell apart.

use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::outline::Place;
use super::rebuilds::{Probe, Rebuild, Rebuilds};
use super::spot::{Spot, TurnKey};
use super::{Depth, Filter, Totals};
use crate::event::{Body, Context, Kind, Time, Usage};
use crate::pricing::{Card, Charge, Prices};
use crate::store::{Block, Head};

/// Every time zone's midnight is at the start of a quarter of an hour.
const QUARTER: i64 = 15 * Time::MINUTE;

/// Requests in a row that share their session, their model, their quarter of an hour and, if that counts, their turn.
pub(super) struct Stretch {
    pub context: Arc<Context>,
    pub turn: Option<TurnKey>,
    pub model: Arc<str>,
    pub first: Time,
    pub last: Time,
    pub totals: Totals,
    pub charge: Charge,
    pub rebuilds: Rebuilds,
    pub peak_context: u64,
    /// For requests without a price, their tier.
    pub unpriced: Option<Option<String>>,
    /// Known once the ledger has its outline.
    pub place: Place,
}

/// A stretch that has yet to be held against the one before it, which may be in another block.
pub(super) struct Piece {
    pub stretch: Stretch,
    pub turn_id: Option<String>,
    /// The first and the last request that is part of the conversation.
    pub ends: Option<(Probe, Probe)>,
    pub rebuilds: Vec<Rebuild>,
    /// One that the filter leaves out still tells what was cached for the next.
    pub is_selected: bool,
}

/// What a block adds to a ledger.
#[derive(Default)]
pub(super) struct Folded {
    pub pieces: Vec<Piece>,
    /// Each with its turn's id.
    pub other_events: Vec<(Spot, String, Body)>,
}

struct Model {
    id: Arc<str>,
    card: Arc<Card>,
    is_admitted: bool,
}

pub(super) fn fold(
    block: &Block,
    prices: &Mutex<Prices>,
    filter: &Filter,
    depth: Depth,
) -> Result<Folded> {
    let (view, mut folded, mut models) = (block.view()?, Folded::default(), Vec::<Model>::new());
    for &kind in depth.kinds().iter().filter(|&&kind| kind != Kind::Usage) {
        view.each(kind, |head, body| {
            folded
                .other_events
                .push((head.into(), head.turn_id.unwrap_or_default().into(), body))
        })?;
    }
    view.each_request(|head, usage| {
        let known = models
            .iter()
            .rposition(|model| *model.id == usage.model)
            .unwrap_or_else(|| {
                let card = prices.lock().expect("no holder panics").card(&usage.model);
                models.push(Model {
                    id: usage.model.as_str().into(),
                    card,
                    is_admitted: filter.admits_model(&usage.model),
                });
                models.len() - 1
            });
        let (head, model) = (
            Head {
                turn_id: head.turn_id.filter(|_| depth == Depth::Turns),
                ..head
            },
            &models[known],
        );
        let charge = model
            .card
            .rates(usage, head.time)
            .map(|rates| rates.charge(usage));
        let unpriced = charge.is_none().then(|| usage.tier.clone());
        let goes_on = |Piece {
                           stretch, turn_id, ..
                       }: &&mut Piece| {
            Arc::ptr_eq(&stretch.context, head.context)
                && Arc::ptr_eq(&stretch.model, &model.id)
                && turn_id.as_deref() == head.turn_id
                && stretch.first.0.div_euclid(QUARTER) == head.time.0.div_euclid(QUARTER)
                && filter.covers(stretch.first) == filter.covers(head.time)
                && stretch.unpriced == unpriced
        };
        let piece = match folded.pieces.last_mut().filter(goes_on) {
            Some(piece) => piece,
            None => folded
                .pieces
                .push_mut(Piece::new(head, model, unpriced, filter)),
        };
        piece.add(head.time, usage, charge.unwrap_or_default());
    })?;
    Ok(folded)
}

impl Stretch {
    pub fn spot(&self) -> Spot {
        Spot {
            context: self.context.clone(),
            turn: self.turn,
            time: self.first,
        }
    }
}

impl Piece {
    fn new(head: Head, model: &Model, unpriced: Option<Option<String>>, filter: &Filter) -> Piece {
        let Spot {
            context,
            turn,
            time,
        } = head.into();
        let is_selected = model.is_admitted && filter.covers(time) && filter.admits(&context);
        let (totals, charge, rebuilds, peak_context, place) = Default::default();
        let (model, first, last) = (model.id.clone(), time, time);
        let stretch = Stretch {
            context,
            turn,
            model,
            first,
            last,
            totals,
            charge,
            rebuilds,
            peak_context,
            unpriced,
            place,
        };
        Piece {
            stretch,
            turn_id: head.turn_id.map(str::to_owned),
            ends: None,
            rebuilds: Vec::new(),
            is_selected,
        }
    }

    fn add(&mut self, time: Time, usage: &Usage, charge: Charge) {
        let (stretch, requests) = (&mut self.stretch, u64::from(usage.earlier.is_none()));
        let Usage {
            input,
            cache_read,
            cache_write,
            output,
            reasoning,
            ..
        } = *usage;
        let (cost_usd, unpriced_requests) = (
            charge.total(),
            if stretch.unpriced.is_some() {
                requests
            } else {
                0
            },
        );
        stretch.totals += Totals {
            requests,
            input,
            cache_read,
            cache_write,
            output,
            reasoning,
            cost_usd,
            unpriced_requests,
        };
        stretch.charge.input += charge.input;
        stretch.charge.cache_read += charge.cache_read;
        stretch.charge.cache_write += charge.cache_write;
        stretch.charge.output += charge.output;
        (stretch.first, stretch.last) = (stretch.first.min(time), stretch.last.max(time));
        if requests == 0 || usage.side_request == Some(true) {
            return;
        }
        let probe = Probe::of(stretch.context.site.agent, time, usage, charge);
        stretch.peak_context = stretch.peak_context.max(probe.context);
        match &mut self.ends {
            Some((_, last)) => {
                self.rebuilds.extend(probe.rebuild_after(last, true));
                *last = probe;
            }
            None => self.ends = Some((probe, probe)),
        }
    }
}
