//! Tokens and cost, grouped by any keys. Every grouping adds up the same stretches.

use anyhow::Result;
use foldhash::HashMap;
use jiff::civil::DateTime;
use jiff::{ToSpan, tz::TimeZone};
use serde::{Serialize, Serializer};
use serde_with::skip_serializing_none;

use super::blocks::{Blocks, CurrentBlock};
use super::outline::Place;
use super::rebuilds::{Cause, Rebuilds};
use super::stretch::Stretch;
use super::{Depth, Filter, Ledger, NONE, Part, Reports, Spend, Split, Totals, Unpriced};
use crate::event::Time;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Key {
    Hour,
    Day,
    Week,
    Month,
    Model,
    Agent,
    Project,
    Branch,
    Session,
    Turn,
    Block,
    User,
    Host,
    Team,
}

impl Key {
    pub fn name(self) -> &'static str {
        [
            "hour", "day", "week", "month", "model", "agent", "project", "branch", "session", "turn", "block", "user",
            "host", "team",
        ][self as usize]
    }

    /// Rows are in order of time for these, and of cost for the others.
    pub fn is_time(self) -> bool {
        matches!(self, Key::Hour | Key::Day | Key::Week | Key::Month | Key::Block)
    }

    /// These tell a fleet's machines apart, so one machine's store has nothing to say of them.
    pub fn is_label(self) -> bool {
        matches!(self, Key::User | Key::Host | Key::Team)
    }

    /// For an hour, a day, a week or a month: the start of the one that holds a local time.
    pub fn start_of(self, local: DateTime) -> DateTime {
        let date = local.date();
        match self {
            Key::Hour => date.at(local.hour(), 0, 0, 0),
            Key::Week => date.saturating_sub(i64::from(date.weekday().to_monday_zero_offset()).days()).into(),
            Key::Month => date.first_of_month().into(),
            _ => date.into(),
        }
    }

    /// How a row names the hour, day, week or month that begins then.
    pub fn text_of(self, start: DateTime) -> String {
        let format = match self {
            Key::Hour => "%Y-%m-%dT%H:%M",
            Key::Month => "%Y-%m",
            _ => "%Y-%m-%d",
        };
        start.strftime(format).to_string()
    }

    pub fn depth(self) -> Depth {
        if matches!(self, Key::Session | Key::Turn) { Depth::Turns } else { Depth::Requests }
    }
}

#[derive(Default, Serialize)]
pub struct Usage {
    pub rows: Vec<Row>,
    pub totals: Totals,
    /// Why the total is what it is, where the requests are at hand to tell.
    #[serde(flatten)]
    pub why: Option<Why>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unpriced: Vec<Unpriced>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub current_blocks: Vec<CurrentBlock>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Why {
    pub split: Split,
    pub rebuilds: Rebuilds,
}

#[derive(Default, Serialize)]
pub struct Row {
    /// Each key's name and value.
    #[serde(flatten, serialize_with = "as_map")]
    pub keys: Vec<(&'static str, String)>,
    #[serde(flatten)]
    pub subject: Option<Subject>,
    #[serde(flatten)]
    pub totals: Totals,
    /// Given for a session and for a turn.
    #[serde(flatten)]
    pub why: Option<Why>,
}

/// The session or the turn that a row is about.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct Subject {
    pub session_id: String,
    /// From 1, as `argos show` counts.
    pub turn_number: Option<usize>,
    pub started: Time,
    pub title: Option<String>,
    pub prompt: Option<String>,
}

impl Subject {
    /// A turn's prompt, or else its session's title.
    pub fn text(&self) -> &str {
        self.prompt.as_deref().or(self.title.as_deref()).unwrap_or("(no prompt)")
    }
}

fn as_map<S: Serializer>(keys: &[(&str, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(keys.iter().map(|(name, value)| (name, value)))
}

impl Why {
    /// What most stands out: cache rebuilds if they are a tenth of the cost, else its largest part.
    pub fn reason(&self) -> Option<String> {
        let cost: f64 = self.split.parts().map(|(_, cost)| cost).sum();
        let share = |part| crate::human::percent(self.split.of(part), cost);
        let (largest, _) = self.split.parts().max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(match self.costly_rebuilds() {
            Some(cause) => format!("{} rebuilds: {}", share(Part::CacheRebuilds), cause.label()),
            None => format!("{} {}", share(largest), largest.label()),
        })
    }

    /// The main cause of the rebuilds, if they are a tenth of the cost.
    pub fn costly_rebuilds(&self) -> Option<Cause> {
        let cost: f64 = self.split.parts().map(|(_, cost)| cost).sum();
        self.rebuilds.main_cause().filter(|_| self.split.of(Part::CacheRebuilds) >= cost / 10.0)
    }
}

impl From<Spend> for Why {
    fn from(Spend { split, rebuilds, .. }: Spend) -> Why {
        Why { split, rebuilds }
    }
}

/// A key's value, before it is written out.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Value<'a> {
    Local(DateTime),
    Time(Time),
    Name(&'a str),
    Place(Place),
}

impl Usage {
    /// A report of sums that were made elsewhere, in the usual order.
    pub fn of_groups<'a>(by: &[Key], groups: impl IntoIterator<Item = (Vec<&'a str>, Totals)>) -> Usage {
        let (names, totals): (Vec<_>, Vec<_>) = groups.into_iter().unzip();
        let values: Vec<_> = names.iter().flatten().copied().map(Value::Name).collect();
        let costs: Vec<_> = totals.iter().map(|totals| totals.cost_usd).collect();
        let row = |index: usize| Row {
            keys: by.iter().zip(&names[index]).map(|(key, &name)| (key.name(), name.into())).collect(),
            totals: totals[index],
            ..Row::default()
        };
        let sum = totals.iter().copied().map(Spend::from).sum::<Spend>().totals;
        Usage { rows: order(by, &values, &costs).into_iter().map(row).collect(), totals: sum, ..Usage::default() }
    }
}

impl Reports {
    pub fn usage(&self, filter: &Filter, by: &[Key]) -> Result<Usage> {
        let depth = if by.iter().any(|key| key.depth() == Depth::Turns) { Depth::Turns } else { Depth::Requests };
        let has_blocks = by.contains(&Key::Block);
        let ledger = if has_blocks { self.ledger_with_blocks(filter, depth)? } else { self.ledger(filter, depth)? };
        // Each agent has windows of its own.
        let mut keys = Vec::new();
        for &key in by.iter().chain(has_blocks.then_some(&Key::Agent)) {
            keys.extend((!keys.contains(&key)).then_some(key));
        }
        let spend = ledger.spend();
        Ok(Usage {
            rows: ledger.rows(&keys, self.now.time_zone()).collect(),
            totals: spend.totals,
            why: Some(spend.into()),
            unpriced: ledger.unpriced(),
            current_blocks: if has_blocks { ledger.current_blocks(self.time()) } else { Vec::new() },
        })
    }
}

impl Ledger {
    /// The rows in order. The ledger must be as deep as the keys need.
    pub fn rows(&self, by: &[Key], zone: &TimeZone) -> impl Iterator<Item = Row> {
        let blocks = Blocks::of(self);
        let keys_of = |stretch| by.iter().map(move |&key| (key, stretch));
        let values: Vec<_> =
            self.stretches.iter().flat_map(keys_of).map(|(key, stretch)| value(key, stretch, zone, &blocks)).collect();
        let (mut keys, mut spends, mut indexes) = (Vec::new(), Vec::<Spend>::new(), HashMap::default());
        for (at, stretch) in self.stretches.iter().enumerate() {
            let own = &values[at * by.len()..][..by.len()];
            let index = *indexes.entry(own).or_insert_with(|| {
                keys.extend_from_slice(own);
                spends.push(Spend::default());
                spends.len() - 1
            });
            spends[index].add(stretch);
        }
        let costs: Vec<_> = spends.iter().map(|spend| spend.totals.cost_usd).collect();
        let order = order(by, &keys, &costs).into_iter();
        order.map(move |index| self.row(by, &keys[index * by.len()..], spends[index]))
    }

    fn row(&self, by: &[Key], values: &[Value], spend: Spend) -> Row {
        let mut row = Row { totals: spend.totals, ..Row::default() };
        for (&key, value) in by.iter().zip(values) {
            let text = match *value {
                Value::Local(start) => key.text_of(start),
                Value::Time(time) => time.to_string(),
                Value::Name(name) => name.to_owned(),
                Value::Place(place) if key == Key::Turn => {
                    row.subject = Some(self.turn_subject(place));
                    self.outline.turn(place).id.clone()
                }
                Value::Place(place) => {
                    let subject = row.subject.get_or_insert_with(|| self.session_subject(place.session));
                    subject.session_id.clone()
                }
            };
            row.keys.push((key.name(), text));
        }
        row.why = row.subject.is_some().then(|| spend.into());
        row
    }

    fn session_subject(&self, session: usize) -> Subject {
        let session = &self.outline.sessions[session];
        let title = session.title().map(str::to_owned);
        Subject { session_id: session.id.clone(), turn_number: None, started: session.started, title, prompt: None }
    }

    pub(super) fn turn_subject(&self, place: Place) -> Subject {
        let (session, turn) = (&self.outline.sessions[place.session], self.outline.turn(place));
        Subject {
            session_id: session.id.clone(),
            turn_number: Some(place.turn + 1),
            started: turn.started,
            title: session.about.title.clone(),
            prompt: turn.prompt.clone(),
        }
    }
}

fn value<'a>(key: Key, stretch: &'a Stretch, zone: &TimeZone, blocks: &Blocks) -> Value<'a> {
    let context = &stretch.context;
    match key {
        Key::Hour | Key::Day | Key::Week | Key::Month => {
            Value::Local(key.start_of(zone.to_datetime(stretch.first.timestamp())))
        }
        Key::Model => Value::Name(&stretch.model),
        Key::Agent => Value::Name(context.agent.name()),
        Key::Project => Value::Name(context.project.as_deref().unwrap_or(NONE)),
        Key::Branch => Value::Name(context.branch.as_deref().unwrap_or(NONE)),
        Key::User | Key::Host | Key::Team => Value::Name(NONE),
        Key::Session => Value::Place(Place { turn: 0, ..stretch.place }),
        Key::Turn => Value::Place(stretch.place),
        Key::Block => Value::Time(blocks.start(context.agent, stretch.first)),
    }
}

/// Key by key: times in their order, and other values by what they cost under the keys before them.
///
/// `values` has those of one row after those of another.
fn order(by: &[Key], values: &[Value], costs: &[f64]) -> Vec<usize> {
    let weights_at = |level: usize| -> Vec<f64> {
        if by[level].is_time() || level + 1 == by.len() {
            return costs.iter().map(|&cost| if by[level].is_time() { 0.0 } else { cost }).collect();
        }
        let (starts, mut sums) = (values.chunks(by.len()).map(|row| &row[..=level]), HashMap::<_, f64>::default());
        starts.clone().zip(costs).for_each(|(start, cost)| *sums.entry(start).or_default() += cost);
        starts.map(|start| sums[start]).collect()
    };
    let weights: Vec<_> = (0..by.len()).map(weights_at).collect();
    let mut indexes: Vec<_> = (0..costs.len()).collect();
    indexes.sort_unstable_by(|&a, &b| {
        let mut levels = weights.iter().enumerate().map(|(level, weights)| {
            weights[b]
                .total_cmp(&weights[a])
                .then_with(|| values[a * by.len() + level].cmp(&values[b * by.len() + level]))
        });
        levels.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
    });
    indexes
}
