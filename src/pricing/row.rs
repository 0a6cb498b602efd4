//! One row of a price table, and its form as text.

use std::fmt;

use jiff::civil;

use super::rates::Rates;
use crate::event::Time;

pub const STANDARD: &str = "standard";
/// OpenAI also calls it `priority`.
pub const FAST: &str = "fast";

/// The rates of one tier, for requests whose input is over a size.
#[derive(Clone, Debug)]
pub struct Row {
    pub tier: String,
    pub when: When,
    pub over: i64,
    pub rates: Rates,
}

/// When a row applies, in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum When {
    Always,
    From(civil::Date),
    /// From one time of each day until another, which may be on the next day.
    Daily(civil::Time, civil::Time),
}

impl When {
    pub fn holds(self, time: Time) -> bool {
        let Ok(instant) = jiff::Timestamp::from_millisecond(time.0) else {
            return self == When::Always;
        };
        let utc = jiff::tz::Offset::UTC.to_datetime(instant);
        match self {
            When::Always => true,
            When::From(date) => date <= utc.date(),
            When::Daily(start, end) if start <= end => (start..end).contains(&utc.time()),
            When::Daily(start, end) => !(end..start).contains(&utc.time()),
        }
    }

    fn parse(text: &str) -> Option<When> {
        if text == "-" {
            return Some(When::Always);
        }
        Some(match text.split_once("..") {
            Some((start, end)) => When::Daily(start.parse().ok()?, end.parse().ok()?),
            None => When::From(text.parse().ok()?),
        })
    }
}

impl fmt::Display for When {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            When::Always => write!(out, "-"),
            When::From(date) => write!(out, "{date}"),
            When::Daily(start, end) => write!(out, "{start}..{end}"),
        }
    }
}

impl Row {
    pub fn parse(text: &str) -> Option<Row> {
        let mut words = text.split_whitespace();
        let tier = words.next()?.to_owned();
        let when = When::parse(words.next()?)?;
        let over = words.next()?.parse().ok()?;
        let mut rate = || words.next()?.parse().ok();
        let rates = Rates {
            input: rate()?,
            cache_read: rate()?,
            cache_write: rate()?,
            cache_write_1h: rate()?,
            output: rate()?,
            web_search: rate()?,
        };
        Some(Row {
            tier,
            when,
            over,
            rates,
        })
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let rates = &self.rates;
        write!(out, "{} {} {} ", self.tier, self.when, self.over)?;
        write!(out, "{} {} ", rates.input, rates.cache_read)?;
        write!(out, "{} {} ", rates.cache_write, rates.cache_write_1h)?;
        write!(out, "{} {}", rates.output, rates.web_search)
    }
}
