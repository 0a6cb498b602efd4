//! Works out which usage rows the server lacks.
//!
//! Every row of a request has the time of the request's first line. Output that is counted later
//! follows in a row with that same time and nothing else in it.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::wire::{MAX_NUMBER, Row, RowKey};
use crate::event::Time;

/// The TypeScript CLI dates a request by its later lines too, which come within this time.
const LONGEST_RESPONSE: i64 = 30 * Time::MINUTE;
/// A count of more than eight trillion tokens is damage, and is cut to that.
const MAX_PIECES: usize = 4096;

/// A request as rows whose counts the server can store.
fn pieces(request: &Row) -> impl Iterator<Item = Row> {
    let counts = [
        request.input_tokens,
        request.output_tokens,
        request.cache_creation_tokens,
        request.cache_read_tokens,
    ];
    let needed = counts.into_iter().max().unwrap_or(0).div_ceil(MAX_NUMBER);
    (0..needed).take(MAX_PIECES).map(move |index| {
        let [
            input_tokens,
            output_tokens,
            cache_creation_tokens,
            cache_read_tokens,
        ] = counts.map(|count| count.saturating_sub(index * MAX_NUMBER).min(MAX_NUMBER));
        Row {
            input_tokens,
            output_tokens,
            cache_creation_tokens,
            cache_read_tokens,
            ..request.clone()
        }
    })
}

/// The rows that make the server's totals those of `requests`, given the rows that it holds.
pub fn missing<'a>(requests: impl Iterator<Item = &'a Row>, held: &[RowKey]) -> Vec<Row> {
    let mut moments: BTreeMap<i64, (Vec<Row>, Vec<RowKey>)> = BTreeMap::new();
    for row in requests.flat_map(pieces) {
        moments.entry(row.timestamp.0).or_default().0.push(row);
    }
    let mut strays: HashMap<(u64, u64), Vec<i64>> = HashMap::default();
    for &key @ RowKey(time, input, output) in held {
        match moments.get_mut(&time) {
            Some((_, held)) => held.push(key),
            None => strays.entry((input, output)).or_default().push(time),
        }
    }
    let was_sent_by_old_cli = |row: &Row| {
        let times = strays
            .get(&(row.input_tokens, row.output_tokens))
            .into_iter()
            .flatten();
        !row.is_subagent
            && times
                .map(|time| time - row.timestamp.0)
                .any(|later| (0..LONGEST_RESPONSE).contains(&later))
    };
    let missing_at = |(mut wanted, mut held): (Vec<Row>, Vec<RowKey>)| {
        wanted.retain(|row| {
            take(&mut held, |key| key == row.key()).is_none() && !was_sent_by_old_cli(row)
        });
        what_is_left(wanted, held)
    };
    moments.into_values().flat_map(missing_at).collect()
}

/// For the requests of one millisecond that no row matches exactly.
fn what_is_left(wanted: Vec<Row>, mut held: Vec<RowKey>) -> Vec<Row> {
    held.sort_unstable_by(|a, b| b.cmp(a));
    let (mut missing, mut grown) = (Vec::new(), Vec::new());
    for row in wanted {
        let smaller = take(&mut held, |RowKey(_, input, output)| {
            input == row.input_tokens && output < row.output_tokens
        });
        match smaller.or_else(|| take(&mut held, |RowKey(_, input, _)| input == row.input_tokens)) {
            Some(RowKey(_, _, output)) => {
                grown.push((row.output_tokens.saturating_sub(output), row))
            }
            None => missing.push(row),
        }
    }
    let mut added: u64 = held.iter().filter(|key| key.1 == 0).map(|key| key.2).sum();
    for (
        growth,
        Row {
            timestamp,
            model,
            is_subagent,
            ..
        },
    ) in grown
    {
        let output_tokens = growth.saturating_sub(added);
        added = added.saturating_sub(growth);
        missing.extend((output_tokens > 0).then(|| Row {
            timestamp,
            model,
            output_tokens,
            is_subagent,
            ..Row::default()
        }));
    }
    missing
}

fn take(held: &mut Vec<RowKey>, fits: impl Fn(RowKey) -> bool) -> Option<RowKey> {
    held.iter()
        .position(|&key| fits(key))
        .map(|index| held.remove(index))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn totals(rows: &[Row]) -> [u64; 3] {
        let add = |[input, output, cached]: [u64; 3], row: &Row| {
            [
                input + row.input_tokens,
                output + row.output_tokens,
                cached + row.cache_read_tokens,
            ]
        };
        rows.iter().fold([0; 3], add)
    }

    #[test]
    fn requests_that_share_a_moment_and_grow_add_up_exactly() {
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut requests, mut server) = (Vec::<Row>::new(), Vec::<Row>::new());
            for step in 1..=20 {
                if requests.is_empty() || random.bool() {
                    requests.push(Row {
                        timestamp: Time(random.i64(0..4)),
                        input_tokens: step,
                        output_tokens: random.u64(0..3),
                        cache_read_tokens: random.u64(0..1000),
                        ..Row::default()
                    });
                } else {
                    let index = random.usize(..requests.len());
                    requests[index].output_tokens += random.u64(1..50);
                }
                let held: Vec<_> = server.iter().map(Row::key).collect();
                server.extend(missing(requests.iter(), &held));
                assert_eq!(
                    totals(&server),
                    totals(&requests),
                    "seed {seed}, step {step}"
                );
            }
        }
    }
}
