//! Instants, kept as integers and written as RFC 3339 in UTC.

use std::borrow::Cow;
use std::fmt;
use std::time::SystemTime;

use jiff::fmt::temporal::DateTimeParser;
use jiff::{Timestamp, civil::DateTime, tz::Offset};
use minicbor::{Decode, Encode};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Encode, Decode)]
#[cbor(transparent)]
pub struct Time(#[n(0)] pub i64);

impl Time {
    pub const MIN: Time = Time(i64::MIN);
    pub const MAX: Time = Time(i64::MAX);
    pub const MINUTE: i64 = 60_000;
    pub const HOUR: i64 = 60 * Time::MINUTE;
    pub const DAY: i64 = 24 * Time::HOUR;

    pub fn now() -> Time {
        Timestamp::now().into()
    }

    pub fn parse(text: &[u8]) -> Option<Time> {
        Time::parse_usual(text).or_else(|| {
            DateTimeParser::new()
                .parse_timestamp(text)
                .ok()
                .map(Time::from)
        })
    }

    /// The one form that most agents write on every line, several times faster than the general parser.
    fn parse_usual(text: &[u8]) -> Option<Time> {
        let text: &[u8; 24] = text.try_into().ok()?;
        let fits = |(byte, shape): (&u8, &u8)| {
            if *shape == b'0' {
                byte.is_ascii_digit()
            } else {
                byte == shape
            }
        };
        let number = |from: usize, to: usize| {
            text[from..to]
                .iter()
                .fold(0, |number, digit| number * 10 + i16::from(digit - b'0'))
        };
        text.iter()
            .zip(b"0000-00-00T00:00:00.000Z")
            .all(fits)
            .then_some(())?;
        let [month, day, hour, minute, second] =
            [5, 8, 11, 14, 17].map(|at| number(at, at + 2) as i8);
        let civil = DateTime::new(number(0, 4), month, day, hour, minute, second, 0).ok()?;
        Some(Time(
            Offset::UTC.to_timestamp(civil).ok()?.as_millisecond() + i64::from(number(20, 23)),
        ))
    }

    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.0).unwrap_or(Timestamp::UNIX_EPOCH)
    }

    /// So many milliseconds later, or earlier if they are negative.
    pub fn plus(self, milliseconds: i64) -> Time {
        Time(self.0.saturating_add(milliseconds))
    }

    /// The start of the span of so many milliseconds that holds this time, counted from 1970.
    pub fn floor(self, milliseconds: i64) -> Time {
        self.plus(-self.0.rem_euclid(milliseconds))
    }

    /// Milliseconds since `earlier`; 0 where a clock went backwards.
    pub fn since(self, earlier: Time) -> u64 {
        self.0.saturating_sub(earlier.0).max(0) as u64
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Time {
        Time(timestamp.as_millisecond())
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Time {
        Timestamp::try_from(time)
            .map(Time::from)
            .unwrap_or_default()
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.3}", self.timestamp())
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Time, D::Error> {
        Time::parse(String::deserialize(deserializer)?.as_bytes())
            .ok_or_else(|| de::Error::custom("not a time"))
    }
}

impl JsonSchema for Time {
    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "date-time" })
    }
}
