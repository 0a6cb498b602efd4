//! Sums stretches into rows, and puts those in order.

use foldhash::HashMap;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::{Key, Row, Subject, Usage};
use crate::event::Time;
use crate::report::blocks::Blocks;
use crate::report::outline::Place;
use crate::report::stretch::Stretch;
use crate::report::{Ledger, NONE, Spend, Totals};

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
    pub fn of_groups<'a>(
        by: &[Key],
        groups: impl IntoIterator<Item = (Vec<&'a str>, Totals)>,
    ) -> Usage {
        let (names, totals): (Vec<_>, Vec<_>) = groups.into_iter().unzip();
        let values: Vec<_> = names.iter().flatten().copied().map(Value::Name).collect();
        let costs: Vec<_> = totals.iter().map(|totals| totals.cost_usd).collect();
        let row = |index: usize| Row {
            keys: by
                .iter()
                .zip(&names[index])
                .map(|(key, &name)| (key.name(), name.into()))
                .collect(),
            totals: totals[index],
            ..Row::default()
        };
        let sum = totals
            .iter()
            .copied()
            .map(Spend::from)
            .sum::<Spend>()
            .totals;
        Usage {
            rows: order(by, &values, &costs).into_iter().map(row).collect(),
            totals: sum,
            ..Usage::default()
        }
    }
}

impl Ledger {
    /// The rows in order. The ledger must be as deep as the keys need.
    pub fn rows(&self, by: &[Key], zone: &TimeZone) -> impl ExactSizeIterator<Item = Row> {
        let blocks = Blocks::of(self);
        let keys_of = |stretch| by.iter().map(move |&key| (key, stretch));
        let values: Vec<_> = self
            .stretches
            .iter()
            .flat_map(keys_of)
            .map(|(key, stretch)| value(key, stretch, zone, &blocks))
            .collect();
        let (mut keys, mut spends, mut indexes) =
            (Vec::new(), Vec::<Spend>::new(), HashMap::default());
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
        let mut row = Row {
            totals: spend.totals,
            ..Row::default()
        };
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
                    let subject = row
                        .subject
                        .get_or_insert_with(|| self.session_subject(place.session));
                    subject.session_id.clone()
                }
            };
            row.keys.push((key.name(), text));
        }
        row.why = row.subject.is_some().then(|| spend.why());
        row
    }

    fn session_subject(&self, session: usize) -> Subject {
        let session = &self.outline.sessions[session];
        let title = session.title().map(str::to_owned);
        Subject {
            session_id: session.id.clone(),
            turn_number: None,
            started: session.started,
            title,
            prompt: None,
        }
    }

    pub(in crate::report) fn turn_subject(&self, place: Place) -> Subject {
        let (session, turn) = (
            &self.outline.sessions[place.session],
            self.outline.turn(place),
        );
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
        Key::Agent => Value::Name(context.site.agent.as_str()),
        Key::Project => Value::Name(context.site.project.as_deref().unwrap_or(NONE)),
        Key::Branch => Value::Name(context.site.branch.as_deref().unwrap_or(NONE)),
        Key::User | Key::Host | Key::Team => Value::Name(NONE),
        Key::Session => Value::Place(Place {
            turn: 0,
            ..stretch.place
        }),
        Key::Turn => Value::Place(stretch.place),
        Key::Block => Value::Time(blocks.start(context.site.agent, stretch.first)),
    }
}

/// Key by key: times in their order, and other values by what they cost under the keys before them.
///
/// `values` has those of one row after those of another.
fn order(by: &[Key], values: &[Value], costs: &[f64]) -> Vec<usize> {
    let weights_at = |level: usize| -> Vec<f64> {
        if by[level].is_time() || level + 1 == by.len() {
            return costs
                .iter()
                .map(|&cost| if by[level].is_time() { 0.0 } else { cost })
                .collect();
        }
        let (starts, mut sums) = (
            values.chunks(by.len()).map(|row| &row[..=level]),
            HashMap::<_, f64>::default(),
        );
        starts
            .clone()
            .zip(costs)
            .for_each(|(start, cost)| *sums.entry(start).or_default() += cost);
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
        levels
            .find(|order| order.is_ne())
            .unwrap_or(std::cmp::Ordering::Equal)
    });
    indexes
}
