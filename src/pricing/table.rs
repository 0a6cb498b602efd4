//! The price tables, and a model's card from them.
//!
//! A table is text, since the genai-prices data takes more time and memory to load than a whole
//! report. Its first line names its source. A line is a model's name and then a [`Row`], or
//! `= OTHER` for another name of a model, or `TIER times FACTOR`.

use std::sync::Arc;

use super::card::Card;
use super::ids;
use super::row::Row;

const LISTED: Table = Table(include_str!("listed.txt"));
const LITELLM: Table = Table(include_str!("litellm.txt"));
const GAPS: Table = Table(include_str!("gaps.txt"));
/// More names in a row for one model than this are a loop.
const MAX_ALIASES: usize = 4;

#[derive(Clone, Copy)]
struct Table<'a>(&'a str);

impl<'a> Table<'a> {
    fn source(self) -> &'a str {
        let first = self.0.lines().next().unwrap_or_default();
        first.trim_start_matches("# ")
    }

    /// What follows the name on each of a model's lines.
    fn entries(self, name: &str) -> impl Iterator<Item = &'a str> {
        let lines = self.0.lines();
        lines.filter_map(move |line| line.strip_prefix(name)?.strip_prefix(' '))
    }
}

/// The built-in tables, and the one that `argos prices update` saved.
#[derive(Clone, Default)]
pub struct Tables {
    pub updated: Arc<str>,
}

impl Tables {
    pub fn card_of(&self, model: &str) -> Option<Card> {
        let listed = |id: &str| ids::candidates(id).iter().find_map(|name| self.card(name));
        listed(model).or_else(|| {
            Some(Card {
                is_always_fast: true,
                ..listed(ids::in_fast_mode(model)?)?
            })
        })
    }

    /// The names that have rows, some of them more than once.
    pub fn models(&self) -> impl Iterator<Item = &str> {
        let tables = [Table(&self.updated), LISTED, LITELLM];
        let lines = tables.into_iter().flat_map(|table| table.0.lines());
        lines.filter_map(|line| {
            let (name, entry) = line.split_once(' ')?;
            Row::parse(entry).map(|_| name)
        })
    }

    fn card(&self, name: &str) -> Option<Card> {
        let mut name = name;
        for _ in 0..MAX_ALIASES {
            let table = self.table_with(name)?;
            match table.entries(name).find_map(alias) {
                Some(other) => name = other,
                None => {
                    return Some(Card {
                        name: name.into(),
                        source: table.source().into(),
                        rows: table.entries(name).filter_map(Row::parse).collect(),
                        multiples: GAPS.entries(name).filter_map(multiple).collect(),
                        is_always_fast: false,
                    });
                }
            }
        }
        None
    }

    /// An update holds for a model if it tells something new, so that data which is older than the
    /// built-in table does not take a later price away.
    fn table_with(&self, name: &str) -> Option<Table<'_>> {
        let is_price = |entry: &str| alias(entry).is_some() || Row::parse(entry).is_some();
        let is_new = |entry: &str| LISTED.entries(name).all(|listed| listed != entry);
        let updated = Table(&self.updated);
        if (updated.entries(name)).any(|entry| is_price(entry) && is_new(entry)) {
            return Some(updated);
        }
        let mut built_in = [GAPS, LISTED, LITELLM].into_iter();
        built_in.find(|table| table.entries(name).any(is_price))
    }
}

fn alias(entry: &str) -> Option<&str> {
    entry.strip_prefix("= ")
}

fn multiple(entry: &str) -> Option<(String, f64)> {
    let (tier, factor) = entry.split_once(" times ")?;
    Some((tier.into(), factor.parse().ok()?))
}

/// A threshold between two steps is priced exactly too, but from the log, which is slower.
#[test]
fn every_built_in_line_gives_a_price_that_changes_only_at_steps_of_the_index() {
    let lines = [LISTED, LITELLM, GAPS].map(|table| table.0.lines());
    for line in lines.into_iter().flatten() {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (name, entry) = line.split_once(' ').expect(line);
        let is_understood =
            Row::parse(entry).is_some() || alias(entry).is_some() || multiple(entry).is_some();
        assert!(is_understood, "{line}");
        for over in Tables::default().card(name).expect(line).thresholds() {
            assert!(crate::model::SIZE_STEPS.contains(&over), "{line}");
        }
    }
}
