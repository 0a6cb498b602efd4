//! The price table, and one model's card from it.
//!
//! `listed.txt` is derived from the `genai-prices` crate, whose own calculator takes more time and
//! memory to start than a whole report. `gaps.txt` holds what the crate lacks.

use super::rates::Rates;
use crate::config::Price;
use crate::event::Time;
use crate::model::PriceClass;

/// Anthropic's surcharge for inference that is pinned to the United States.
const US_ONLY: f64 = 1.1;
/// What the flex and batch tiers cost, against the standard one.
const DEFERRED: f64 = 0.5;
const TABLES: [&str; 2] = [include_str!("listed.txt"), include_str!("gaps.txt")];
pub const STANDARD: &str = "standard";

/// The rates of one tier, from a date on, for requests whose input is over a size.
#[derive(Clone, Debug)]
struct Row {
    tier: &'static str,
    from: Time,
    over: i64,
    rates: Rates,
}

/// Everything that is known about one model's prices. An empty card prices nothing.
#[derive(Clone, Debug, Default)]
pub struct Card {
    /// In order of date, then of size.
    rows: Vec<Row>,
    /// What the fast and priority tiers cost against the standard one, where no row says.
    fast: Option<f64>,
    /// Anthropic bills its priority tier at the standard rates.
    is_claude: bool,
}

impl Card {
    pub fn listed(model: &str) -> Option<Card> {
        let mut card = Card {
            is_claude: model.contains("claude-"),
            ..Card::default()
        };
        let lines = TABLES.iter().flat_map(|table| table.lines());
        for line in lines.filter_map(|line| line.strip_prefix(model)?.strip_prefix(' ')) {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["=", other] => return Card::listed(other),
                ["fast", "times", factor] => card.fast = factor.parse().ok(),
                [
                    tier,
                    from,
                    over,
                    input,
                    cache_read,
                    cache_write,
                    cache_write_1h,
                    output,
                    web_search,
                ] => {
                    let rates = Rates {
                        input: input.parse().ok()?,
                        cache_read: cache_read.parse().ok()?,
                        cache_write: cache_write.parse().ok()?,
                        cache_write_1h: cache_write_1h.parse().ok()?,
                        output: output.parse().ok()?,
                        web_search: web_search.parse().ok()?,
                    };
                    let from = if from == "-" {
                        Time(i64::MIN)
                    } else {
                        midnight(from)?
                    };
                    card.rows.push(Row {
                        tier,
                        from,
                        over: over.parse().ok()?,
                        rates,
                    });
                }
                _ => return None,
            }
        }
        card.rows.sort_by_key(|row| (row.from, row.over));
        (!card.rows.is_empty()).then_some(card)
    }

    /// The user's price holds for every date and size. Cached tokens without a price cost as much as input.
    pub fn replaced_by(self, price: &Price) -> Card {
        let cache_write = price.cache_write.unwrap_or(price.input);
        let rates = Rates {
            input: price.input,
            cache_read: price.cache_read.unwrap_or(price.input),
            cache_write,
            cache_write_1h: price.cache_write_1h.unwrap_or(cache_write),
            output: price.output,
            web_search: price
                .web_search
                .or(self.rows.last().map(|row| row.rates.web_search))
                .unwrap_or(0.0),
        };
        let rows = vec![Row {
            tier: STANDARD,
            from: Time(i64::MIN),
            over: 0,
            rates,
        }];
        Card {
            rows,
            fast: price.fast.or(self.fast),
            ..self
        }
    }

    /// The rates that applied to such requests at that time; `None` if they are not known.
    pub fn rates(&self, class: &PriceClass, time: Time) -> Option<Rates> {
        let rates = self.tier_rates(class.tier.as_deref(), time, class.over)?;
        Some(if class.region.as_deref() == Some("us") {
            rates.tokens_times(US_ONLY)
        } else {
            rates
        })
    }

    fn tier_rates(&self, tier: Option<&str>, time: Time, over: i64) -> Option<Rates> {
        let row_of = |tier: &str| {
            let applies = |row: &&Row| row.tier == tier && row.from <= time && row.over <= over;
            self.rows.iter().rev().find(applies)
        };
        let standard = row_of(STANDARD)?;
        let Some(tier) = tier.filter(|tier| !(self.is_claude && *tier == "priority")) else {
            return Some(standard.rates);
        };
        let tier = if tier == "fast" { "priority" } else { tier };
        // A tier's row is out of date once the standard price has changed after it.
        match row_of(tier).filter(|row| row.from >= standard.from) {
            Some(row) => Some(row.rates),
            None if matches!(tier, "flex" | "batch") => Some(standard.rates.tokens_times(DEFERRED)),
            None if tier == "priority" => Some(standard.rates.tokens_times(self.fast?)),
            None => None,
        }
    }
}

fn midnight(date: &str) -> Option<Time> {
    Time::parse(format!("{date}T00:00:00Z").as_bytes())
}

/// The index sums requests within these steps, so a price that changed between two would be wrong.
#[test]
fn every_size_at_which_a_price_changes_is_a_step_of_the_index() {
    let lines = TABLES.iter().flat_map(|table| table.lines());
    let models = lines.filter_map(|line| line.split(' ').next());
    let sizes: Vec<_> = models
        .filter_map(Card::listed)
        .flat_map(|card| card.rows)
        .map(|row| row.over)
        .collect();
    assert!(sizes.iter().any(|&over| over > 0));
    for over in sizes {
        assert!(crate::model::SIZE_STEPS.contains(&over), "{over}");
    }
}
