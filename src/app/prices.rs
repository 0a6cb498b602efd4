//! Takes newer prices from the genai-prices data, when the user asks.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use reqwest::Url;

use super::settings;
use crate::event::Time;
use crate::http;
use crate::os::{self, Diagnostic, Home, Readers};
use crate::pricing::{self, Prices};

/// Where the data is.
enum Origin {
    Url(Url),
    File(PathBuf),
}

impl Origin {
    fn new(home: &Home, text: &str) -> Origin {
        match http::client::check_url(text) {
            Ok(url) => Origin::Url(url),
            Err(_) => Origin::File(home.expand(text)),
        }
    }

    /// On one line, and without a URL's password or query, which may be a key.
    fn name(&self) -> String {
        match self {
            Origin::Url(url) => url.origin().ascii_serialization() + url.path(),
            Origin::File(path) => path.display().to_string().replace(char::is_control, " "),
        }
    }

    fn read(&self) -> Result<Vec<u8>> {
        match self {
            Origin::Url(url) => http::download(url),
            Origin::File(path) => Ok(fs::read(path)?),
        }
    }
}

/// What an update did to the models' present rates.
#[derive(Default)]
pub struct Update {
    pub origin: String,
    pub added: Vec<String>,
    pub changed: Vec<String>,
    /// Those that only an earlier update had a price for.
    pub removed: Vec<String>,
}

/// Replaces the saved table, but only by a whole and valid one.
pub fn update(home: &Home, from: Option<&str>) -> Result<Update> {
    let mut config = settings::load(home)?;
    let origin = Origin::new(home, from.unwrap_or(pricing::FEED_URL));
    let name = origin.name();
    let failure = |what: String| {
        let fix = "The prices stay as they were. `--from` takes a URL or a copy of the data.json of genai-prices";
        Diagnostic::problem(what, fix)
    };
    let data = origin
        .read()
        .map_err(|error| failure(format!("cannot read {name}: {error:#}")))?;
    let now = jiff::Timestamp::now();
    let source = format!("update of {} from {name}", now.strftime("%F"));
    let table = pricing::table_from_feed(&data, &source)
        .map_err(|error| failure(format!("{name} is not valid price data: {error:#}")))?;
    home.create()?;
    let file = home.prices_file();
    os::write_atomically(&file, table.as_bytes(), Readers::Owner)
        .with_context(|| format!("cannot write {}", file.display()))?;
    let before = Prices::new(&config);
    config.updated_prices = table;
    Ok(Update {
        origin: name,
        ..compare(before, Prices::new(&config), now.into())
    })
}

fn compare(mut before: Prices, mut after: Prices, now: Time) -> Update {
    let rates = |prices: &mut Prices, model: &str| -> Vec<_> {
        let quotes = prices.quotes(model, now).into_iter();
        quotes
            .map(|quote| (quote.tier, quote.input_over, quote.rates))
            .collect()
    };
    let mut update = Update::default();
    for model in &before.models() | &after.models() {
        let old = rates(&mut before, &model);
        let new = rates(&mut after, &model);
        if old == new {
            continue;
        }
        if old.is_empty() {
            update.added.push(model);
        } else if new.is_empty() {
            update.removed.push(model);
        } else {
            update.changed.push(model);
        }
    }
    update
}
