//! Derives `listed.txt` from the `genai-prices` crate by asking its calculator, and holds the two equal.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::SystemTime;

use genai_prices::{Calculator, PriceCalculation, PriceRequest, Usage, UsageKey};
use jiff::ToSpan;
use jiff::civil::{Date, date};
use jiff::tz::TimeZone;
use rayon::prelude::*;

use super::ids;
use super::rates::rounded;
use super::table::STANDARD;

const HEADER: &str = "\
# Derived from the genai-prices crate (MIT, https://github.com/pydantic/genai-prices). Do not edit.
# After updating the crate, run: UPDATE_PRICES=1 cargo test --lib pricing
# Token rates are US dollars for a million.
# model tier from input-over input cache-read cache-write cache-write-1h output web-search
";
/// Each provider, and what the ids of its models for coding agents contain.
const PROVIDERS: [(&str, &[&str]); 8] = [
    ("anthropic", &["claude-"]),
    ("aws", &["anthropic.claude-"]),
    (
        "openai",
        &[
            "gpt-4.1", "gpt-4o", "gpt-5", "gpt-6", "gpt-7", "codex", "o1", "o3", "o4",
        ],
    ),
    ("google", &["gemini-2.5-", "gemini-3"]),
    ("minimax", &[""]),
    ("moonshotai", &["kimi"]),
    ("x-ai", &["grok-4", "grok-code"]),
    ("zai", &["glm"]),
];
/// Models for other media, and ids that are not a whole name.
const SKIPPED: [&str; 9] = [
    "audio",
    "image",
    "live",
    "realtime",
    "search",
    "transcribe",
    "tts",
    ".ft-",
    "claude-v",
];
/// The crate does not list its aliases, so it is asked about these endings.
const ALIAS_ENDINGS: [&str; 4] = ["", "-codex", "-codex-max", "-chat"];
const SMALL: u64 = 1000;
const HUGE: u64 = 1 << 22;

struct Probe<'a> {
    provider: &'a str,
    model: &'a str,
    tier: &'a str,
}

impl Probe<'_> {
    fn ask(&self, day: Date, context: u64, counts: &[(UsageKey, u64)]) -> Option<PriceCalculation> {
        let mut usage = Usage::from([(UsageKey::INPUT_TOKENS, context as f64)]);
        for (key, count) in counts {
            usage.insert(key.clone(), *count as f64);
        }
        let time = SystemTime::try_from(day.to_zoned_datetime(TimeZone::UTC).unwrap().timestamp())
            .unwrap();
        let request = PriceRequest::new(self.model, &usage)
            .with_provider_id(self.provider)
            .with_timestamp(time);
        let request = if self.tier == STANDARD {
            request
        } else {
            request.with_price_context("service_tier", self.tier)
        };
        Calculator::bundled().calculate(&request).ok()
    }

    /// The table's rate columns for a request of this size.
    fn rates(&self, day: Date, context: u64) -> Option<String> {
        let cost = |counts: &[(UsageKey, u64)]| Some(self.ask(day, context, counts)?.total_price);
        let all_as = |keys: &[UsageKey]| {
            Some(
                cost(
                    &keys
                        .iter()
                        .map(|key| (key.clone(), context))
                        .collect::<Vec<_>>(),
                )? * 1e6
                    / context as f64,
            )
        };
        let rates = [
            all_as(&[])?,
            all_as(&[UsageKey::CACHE_READ_TOKENS])?,
            all_as(&[UsageKey::CACHE_WRITE_TOKENS])?,
            all_as(&[
                UsageKey::CACHE_WRITE_TOKENS,
                UsageKey::CACHE_WRITE_1H_TOKENS,
            ])?,
            cost(&[(UsageKey::OUTPUT_TOKENS, 1_000_000)])? - cost(&[])?,
            cost(&[(UsageKey::WEB_SEARCHES, 1)])? - cost(&[])?,
        ];
        (rates[0] > 0.0).then(|| rates.map(|rate| rounded(rate).to_string()).join(" "))
    }

    fn rows(&self) -> Option<String> {
        let day = |number: u64| date(2025, 1, 1) + (number as i64).days();
        let on = |number: u64| {
            Some([
                self.rates(day(number), SMALL)?,
                self.rates(day(number), HUGE)?,
            ])
        };
        let mut starts = vec![0];
        for month in 0..40 {
            starts.extend(changes(month * 28, (month + 1) * 28, &on));
        }
        let mut rows = String::new();
        for start in starts {
            let standard = Probe {
                tier: STANDARD,
                ..*self
            };
            if self.tier != STANDARD
                && self.rates(day(start), SMALL) == standard.rates(day(start), SMALL)
            {
                continue;
            }
            let from = if start == 0 {
                "-".into()
            } else {
                day(start).to_string()
            };
            let at = |size: u64| self.rates(day(start), size);
            for size in [SMALL].into_iter().chain(changes(SMALL, HUGE, &at)) {
                let over = if size == SMALL { 0 } else { size - 1 };
                writeln!(rows, "{} {from} {over} {}", self.tier, at(size)?).unwrap();
            }
        }
        Some(rows)
    }
}

/// The points after `low`, up to `high`, at which `value` becomes something else.
fn changes<T: PartialEq>(low: u64, high: u64, value: &impl Fn(u64) -> T) -> Vec<u64> {
    match low.midpoint(high) {
        _ if value(low) == value(high) => Vec::new(),
        middle if middle == low => vec![high],
        middle => [changes(low, middle, value), changes(middle, high, value)].concat(),
    }
}

/// The table's lines for one model, by the name that they start with.
fn entries(provider: &str, id: &str) -> Vec<(String, String)> {
    let answers_to = |model: &str| {
        let answer = Probe {
            provider,
            model,
            tier: STANDARD,
        }
        .ask(date(2026, 1, 1), SMALL, &[]);
        answer.is_some_and(|answer| answer.model_id == id)
    };
    let spellings = [
        id.to_owned(),
        id.replace("regional.", "us."),
        id.replace("regional.", ""),
    ];
    let Some(model) = spellings.iter().find(|model| answers_to(model)) else {
        return Vec::new();
    };
    let names = ids::candidates(model);
    let name = if provider == "anthropic" {
        &names[1]
    } else {
        &names[0]
    };
    let tiers: &[&str] = if provider == "openai" {
        &[STANDARD, "priority", "flex"]
    } else {
        &[STANDARD]
    };
    let rows: Option<String> = tiers
        .iter()
        .map(|tier| {
            Probe {
                provider,
                model,
                tier,
            }
            .rows()
        })
        .collect();
    let stems = [name.as_str(), name.trim_end_matches("-sol")];
    let aliases = stems
        .iter()
        .flat_map(|stem| ALIAS_ENDINGS.map(|ending| format!("{stem}{ending}")));
    let aliases =
        aliases.filter(|alias| name.starts_with("gpt-5") && alias != name && answers_to(alias));
    // The crate takes any ending for some models, which is a guess.
    let aliases = aliases
        .filter(|_| !answers_to(&format!("{name}-unknown")))
        .map(|alias| (alias, format!("= {name}")));
    rows.map_or(Vec::new(), |rows| {
        aliases.chain([(name.clone(), rows)]).collect()
    })
}

#[test]
fn the_table_is_what_the_crate_says() {
    let mut models = Vec::new();
    for (provider, parts) in PROVIDERS {
        let listed = Calculator::bundled()
            .find_provider(Some(provider), None)
            .unwrap()
            .unwrap()
            .models();
        let has =
            |id: &str, parts: &[&str]| parts.iter().any(|part| id.to_lowercase().contains(part));
        let ids = listed
            .map(|model| model.id())
            .filter(|id| has(id, parts) && !has(id, &SKIPPED));
        models.extend(ids.map(|id| (provider, id)));
    }
    let entries: BTreeMap<_, _> = models
        .par_iter()
        .flat_map(|(provider, id)| entries(provider, id))
        .collect();
    let mut table = HEADER.to_owned();
    for (name, rows) in entries {
        rows.lines()
            .for_each(|row| writeln!(table, "{name} {row}").unwrap());
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/pricing/listed.txt");
    if std::env::var_os("UPDATE_PRICES").is_some() {
        std::fs::write(path, &table).unwrap();
    }
    assert!(
        std::fs::read_to_string(path)
            .unwrap()
            .lines()
            .eq(table.lines()),
        "the crate's prices changed:\n{HEADER}"
    );
}
