//! The built-in prices, with the user's aliases and prices over them.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::ids;
use super::rates::{Rates, rounded};
use super::table::Card;
use crate::config::{Config, Price};
use crate::event::{Body, Event, Time, Usage};
use crate::model::{PriceClass, postings};

#[derive(Clone, Default)]
pub struct Prices {
    aliases: BTreeMap<String, String>,
    own: BTreeMap<String, Price>,
    /// Of the models that were asked for so far.
    cards: HashMap<String, Card>,
}

impl Prices {
    pub fn new(config: &Config) -> Prices {
        Prices {
            aliases: config.aliases.clone(),
            own: config.prices.clone(),
            cards: HashMap::default(),
        }
    }

    /// Sets `cost_usd` on a `usage` event whose model has a price.
    pub fn fill(&mut self, event: &mut Event) {
        if let Body::Usage(usage) = &mut event.body {
            usage.cost_usd = self.cost(usage, event.time);
        }
    }

    fn cost(&mut self, usage: &Usage, time: Time) -> Option<f64> {
        let mut dollars = 0.0;
        for (class, tally) in postings(usage) {
            dollars += self.rates(&class, time)?.charge(&tally.tokens).total();
        }
        Some(rounded(dollars))
    }

    /// The rates that applied to such requests at that time; `None` if they are not known.
    pub fn rates(&mut self, class: &PriceClass, time: Time) -> Option<Rates> {
        if let Some(card) = self.cards.get(&class.model) {
            return card.rates(class, time);
        }
        let card = self.look_up(&class.model);
        self.cards
            .entry(class.model.clone())
            .or_insert(card)
            .rates(class, time)
    }

    fn look_up(&self, model: &str) -> Card {
        let target = self
            .aliases
            .get(model)
            .or(self.aliases.get(&ids::plain(model)))
            .map_or(model, String::as_str);
        let listed = ids::candidates(target)
            .iter()
            .find_map(|id| Card::listed(id))
            .unwrap_or_default();
        match [model, target, &ids::plain(target)]
            .iter()
            .find_map(|id| self.own.get(*id))
        {
            Some(price) => listed.replaced_by(price),
            None => listed,
        }
    }
}

/// The optional rates that a model's requests call for.
pub struct NeededRates {
    pub cache_write: bool,
    pub fast: bool,
}

/// The line for `config.toml` that gives a model a price, once its blanks are filled in.
pub fn line_to_add(model: &str, needed: NeededRates) -> String {
    let writes = if needed.cache_write {
        ", cache_write = _, cache_write_1h = _"
    } else {
        ""
    };
    let fast = if needed.fast { ", fast = _" } else { "" };
    format!(
        "{} = {{ input = _, cache_read = _{writes}, output = _{fast} }}",
        toml::Value::from(model)
    )
}
