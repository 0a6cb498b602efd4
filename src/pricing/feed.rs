//! Makes a price table out of the data that the genai-prices project publishes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::{Result, ensure};
use genai_prices::{Calculator, PriceRequest, Usage};
use jiff::civil;
use serde::Deserialize;

use super::ids;
use super::rates::{Rates, rounded};
use super::row::{FAST, Row, STANDARD, When};
use crate::event::Time;
use crate::model::QUARTER;

pub const FEED_URL: &str = genai_prices::REMOTE_DATA_URL;

const HEADER: &str = "\
# From https://github.com/pydantic/genai-prices. MIT licence, copyright (c) Pydantic Services Inc. 2025 to present.
# Written by `argos prices update`. Token rates are US dollars for a million.
# model tier when input-over input cache-read cache-write cache-write-1h output web-search
";
/// The providers whose rates are taken, and what the ids of their own models contain. Of two that
/// list a name, the first holds.
const PROVIDERS: [(&str, &str); 11] = [
    ("anthropic", ""),
    ("openai", ""),
    ("google", "gemini"),
    ("aws", "."),
    ("x-ai", ""),
    ("deepseek", ""),
    ("meta", ""),
    ("minimax", ""),
    ("mistral", ""),
    ("moonshotai", ""),
    ("zai", ""),
];
/// How the ids of models start that were gone before there were coding agents.
const RETIRED: [&str; 9] = [
    "ada",
    "babbage",
    "claude-v",
    "curie",
    "davinci",
    "ft:",
    "gpt-3",
    "moderation",
    "text-",
];
/// What the ids of models for other media contain, whose tokens have other rates.
const OTHER_MEDIA: [&str; 11] = [
    "audio",
    "embed",
    "image",
    "live",
    "ocr",
    "realtime",
    "sonic",
    "transcribe",
    "tts",
    "voice",
    "voxtral",
];

#[derive(Deserialize)]
struct Provider {
    id: String,
    #[serde(default)]
    models: Vec<Model>,
}

#[derive(Deserialize)]
struct Model {
    id: String,
    #[serde(rename = "match")]
    spellings: Spellings,
    prices: History,
    price_variants: Option<Vec<Period>>,
}

/// A rule for the ids that name a model. Only those that it spells out are taken, since a rule
/// for any ending would guess the price of the next model.
#[derive(Deserialize)]
struct Spellings {
    #[serde(alias = "starts_with", alias = "contains", alias = "ends_with")]
    equals: Option<String>,
    #[serde(default, alias = "and")]
    or: Vec<Spellings>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum History {
    Changing(Vec<Period>),
    Constant(PriceSet),
}

#[derive(Clone, Default, Deserialize)]
struct Period {
    /// For a variant, which requests it is for.
    #[serde(default)]
    when: Condition,
    constraint: Option<Constraint>,
    prices: PriceSet,
}

type Condition = BTreeMap<String, String>;
/// By key, such as `input_mtok`.
type PriceSet = BTreeMap<String, Option<Price>>;

#[derive(Clone, Deserialize)]
#[serde(untagged)]
enum Constraint {
    Date {
        start_date: String,
    },
    Hours {
        start_time: String,
        end_time: String,
    },
}

#[derive(Clone, Deserialize)]
#[serde(untagged)]
enum Price {
    Flat(f64),
    BySize { base: f64, tiers: Vec<Step> },
}

#[derive(Clone, Deserialize)]
struct Step {
    start: f64,
    price: f64,
}

/// Checks the data, and returns the text of a table whose source is `source`.
pub fn table_from_feed(data: &[u8], source: &str) -> Result<String> {
    let calculator = Calculator::from_json(data)?;
    let providers: Vec<Provider> = serde_json::from_slice(data)?;
    let mut entries = BTreeMap::new();
    let mut aliases = Vec::new();
    for (provider, model) in wanted_models(&providers) {
        let Some((name, rows)) = table_name(&model.id).zip(model.rows()) else {
            continue;
        };
        // Bedrock's models also answer to their makers' ids, which have their makers' rates.
        if provider != "aws" {
            let spellings = model.spellings.spelled_out().into_iter();
            let own = spellings.filter(|id| is_read_as(&calculator, id, provider, model));
            aliases.extend(own.map(|id| (id.to_lowercase(), name.clone())));
        }
        let lines: Vec<_> = rows.iter().map(Row::to_string).collect();
        entries.entry(name).or_insert(lines);
    }
    ensure!(!entries.is_empty(), "it has no price for a known provider");
    for (alias, name) in aliases {
        let line = vec![format!("= {name}")];
        let mut candidates = ids::candidates(&alias).into_iter();
        let found = candidates.find_map(|id| entries.get_key_value(&id));
        let is_needed = found.is_none_or(|(id, lines)| *id != name && *lines != line);
        if is_needed && is_whole_name(&alias) {
            entries.entry(alias).or_insert(line);
        }
    }
    let mut table = format!("# {source}\n{HEADER}");
    for (name, lines) in entries {
        for line in lines {
            writeln!(table, "{name} {line}")?;
        }
    }
    Ok(table)
}

fn wanted_models(providers: &[Provider]) -> impl Iterator<Item = (&str, &Model)> {
    PROVIDERS.into_iter().flat_map(move |(id, mark)| {
        let listed = providers.iter().filter(move |provider| provider.id == id);
        let models = listed.flat_map(|provider| &provider.models);
        let is_wanted = move |model: &&Model| {
            let name = model.id.to_lowercase();
            // OpenAI does not serve its open models, so they run on somebody's own machine.
            name.contains(mark)
                && !name.starts_with("gpt-oss")
                && !RETIRED.iter().any(|start| name.starts_with(start))
                && !OTHER_MEDIA.iter().any(|medium| name.contains(medium))
        };
        models.filter(is_wanted).map(move |model| (id, model))
    })
}

/// Claude's snapshots share one price, and other makers' need not.
fn table_name(id: &str) -> Option<String> {
    let id = if id.contains("claude-") {
        ids::plain(id)
    } else {
        id.to_owned()
    };
    let name = ids::candidates(&id).into_iter().next()?;
    is_whole_name(&name).then_some(name)
}

fn is_whole_name(id: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._:".contains(c);
    id.chars().all(is_allowed) && id.ends_with(|c: char| c.is_ascii_alphanumeric())
}

/// Whether the data's own rules take an id for this model, and not for one before it.
fn is_read_as(calculator: &Calculator, id: &str, provider: &str, model: &Model) -> bool {
    let usage = Usage::new();
    let request = PriceRequest::new(id, &usage).with_provider_id(provider);
    let answer = calculator.calculate(&request);
    answer.is_ok_and(|answer| answer.model_id == model.id)
}

impl Spellings {
    fn spelled_out(&self) -> Vec<&str> {
        let inner = self.or.iter().flat_map(Spellings::spelled_out);
        self.equals.as_deref().into_iter().chain(inner).collect()
    }
}

impl Model {
    /// `None` for a model that cannot be priced exactly.
    fn rows(&self) -> Option<Vec<Row>> {
        let mut periods = match &self.prices {
            History::Changing(periods) => periods.clone(),
            History::Constant(prices) => vec![Period {
                prices: prices.clone(),
                ..Period::default()
            }],
        };
        periods.sort_by_key(|period| period.constraint.is_some());
        let mut rows = Vec::new();
        for period in &periods {
            rows.extend(rows_of(STANDARD, period.applies()?, &period.prices)?);
        }
        // By tier and time. Of two variants for the same, the first holds.
        let mut variants = BTreeMap::new();
        for variant in self.price_variants.iter().flatten() {
            let Some(tier) = variant.tier() else { continue };
            let start = variant.applies()?;
            for period in &periods {
                let when = start.max(period.applies()?);
                let latest = periods.iter().rfind(|one| one.applies() <= Some(when))?;
                // A dated variant was checked against the standard price of its date alone.
                if start == When::Always || when == start {
                    let mut prices = latest.prices.clone();
                    prices.extend(variant.prices.clone());
                    variants.entry((tier, when)).or_insert(prices);
                }
            }
        }
        for ((tier, when), prices) in variants {
            rows.extend(rows_of(tier, when, &prices)?);
        }
        Some(rows)
    }
}

impl Period {
    /// `None` for hours that the index's sums cannot tell apart.
    fn applies(&self) -> Option<When> {
        Some(match &self.constraint {
            None => When::Always,
            Some(Constraint::Date { start_date }) => When::From(start_date.parse().ok()?),
            Some(Constraint::Hours {
                start_time,
                end_time,
            }) => When::Daily(quarter_in_utc(start_time)?, quarter_in_utc(end_time)?),
        })
    }

    /// The tier that a variant is for, if a transcript can name it.
    fn tier(&self) -> Option<&str> {
        let (key, tier) = self.when.first_key_value()?;
        let is_tier = self.when.len() == 1 && ["service_tier", "speed"].contains(&key.as_str());
        match tier.as_str() {
            _ if !is_tier || !is_whole_name(tier) => None,
            "default" | STANDARD => None,
            "priority" => Some(FAST),
            tier => Some(tier),
        }
    }
}

fn quarter_in_utc(time_with_offset: &str) -> Option<civil::Time> {
    let instant: jiff::Timestamp = format!("2000-01-01T{time_with_offset}").parse().ok()?;
    let time = Time(instant.as_millisecond());
    (time == time.floor(QUARTER)).then(|| jiff::tz::Offset::UTC.to_datetime(instant).time())
}

/// A row for each size at which a price changes. `None` where tokens have no price.
fn rows_of(tier: &str, when: When, prices: &PriceSet) -> Option<Vec<Row>> {
    let steps = prices.values().flatten().flat_map(Price::steps);
    let sizes: BTreeSet<i64> = steps.map(|step| step.start as i64).chain([0]).collect();
    let row = |over: i64| {
        let rate = |key: &str| Some(prices.get(key)?.as_ref()?.over(over));
        let input = rate("input_mtok").filter(|&rate| rate > 0.0)?;
        let cache_write = rate("cache_write_mtok").unwrap_or(input);
        let rates = Rates {
            input,
            cache_read: rate("cache_read_mtok").unwrap_or(input),
            cache_write: rate("cache_write_5m_mtok").unwrap_or(cache_write),
            cache_write_1h: rate("cache_write_1h_mtok").unwrap_or(cache_write),
            output: rate("output_mtok")?,
            web_search: rounded(rate("web_searches_kcount").unwrap_or(0.0) / 1000.0),
        };
        Some(Row {
            tier: tier.into(),
            when,
            over,
            rates,
        })
    };
    sizes.into_iter().map(row).collect()
}

impl Price {
    fn steps(&self) -> &[Step] {
        match self {
            Price::Flat(_) => &[],
            Price::BySize { tiers, .. } => tiers,
        }
    }

    fn over(&self, size: i64) -> f64 {
        let (Price::Flat(base) | Price::BySize { base, .. }) = self;
        let passed = self.steps().iter().filter(|step| step.start as i64 <= size);
        let highest = passed.max_by_key(|step| step.start as i64);
        highest.map_or(*base, |step| step.price)
    }
}
