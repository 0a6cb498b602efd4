//! What a request would cost at API prices.

#[cfg(test)]
mod derive;
mod ids;
mod table;

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use crate::config::{Config, Price};
use crate::event::{Body, Event, Time, Usage};
pub use ids::plain;
pub use table::Card;

/// Anthropic's surcharge for inference that is pinned to the United States.
const US_ONLY: f64 = 1.1;
/// What the flex and batch tiers cost, against the standard one.
const DEFERRED: f64 = 0.5;

/// US dollars for a million tokens, and for one web search.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rates {
    pub input: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    pub cache_write_1h: f64,
    pub output: f64,
    pub web_search: f64,
}

/// What each part of a request cost, in US dollars.
#[derive(Clone, Copy, Debug, Default)]
pub struct Charge {
    /// With web searches, whose results are input.
    pub input: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    pub output: f64,
}

impl Charge {
    pub fn total(&self) -> f64 {
        self.input + self.cache_read + self.cache_write + self.output
    }
}

impl Rates {
    pub fn charge(&self, usage: &Usage) -> Charge {
        let dollars = |tokens: u64, rate: f64| tokens as f64 * rate / 1e6;
        let for_an_hour = usage.cache_write_1h.min(usage.cache_write);
        Charge {
            input: dollars(usage.input, self.input) + usage.web_searches as f64 * self.web_search,
            cache_read: dollars(usage.cache_read, self.cache_read),
            cache_write: dollars(usage.cache_write - for_an_hour, self.cache_write)
                + dollars(for_an_hour, self.cache_write_1h),
            output: dollars(usage.output, self.output),
        }
    }

    fn tokens_times(self, factor: f64) -> Rates {
        Rates {
            input: self.input * factor,
            cache_read: self.cache_read * factor,
            cache_write: self.cache_write * factor,
            cache_write_1h: self.cache_write_1h * factor,
            output: self.output * factor,
            web_search: self.web_search,
        }
    }
}

/// The built-in prices, with the user's aliases and prices over them.
#[derive(Clone, Default)]
pub struct Prices {
    aliases: BTreeMap<String, String>,
    own: BTreeMap<String, Price>,
    cards: HashMap<String, Arc<Card>>,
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
            usage.cost_usd = self
                .rates(usage, event.time)
                .map(|rates| rounded(rates.charge(usage).total()));
        }
    }

    /// The rates that applied to this request at its time; `None` if they are not known.
    pub fn rates(&mut self, usage: &Usage, time: Time) -> Option<Rates> {
        match self.cards.get(&usage.model) {
            Some(card) => card.rates(usage, time),
            None => self.card(&usage.model).rates(usage, time),
        }
    }

    /// Everything that is known about one model's prices.
    pub fn card(&mut self, model: &str) -> Arc<Card> {
        if !self.cards.contains_key(model) {
            self.cards
                .insert(model.to_owned(), Arc::new(self.look_up(model)));
        }
        self.cards[model].clone()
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

/// Drops the noise of binary fractions, far below a cent.
pub fn rounded(dollars: f64) -> f64 {
    (dollars * 1e10).round() / 1e10
}

/// The line for `config.toml` that gives a model a price, once its blanks are filled in.
pub fn line_to_add(model: &str, tier: Option<&str>, writes_cache: bool) -> String {
    let writes = if writes_cache {
        ", cache_write = _, cache_write_1h = _"
    } else {
        ""
    };
    let fast = if tier.is_some() { ", fast = _" } else { "" };
    format!(
        "{} = {{ input = _, cache_read = _{writes}, output = _{fast} }}",
        toml::Value::from(model)
    )
}
