//! The literals that tell where a rule is worth running, in plain and in escaped text.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, MatchKind};

use super::calls::{self, Callee};
use super::rules::RULES;
use super::sieve::Sieve;
use super::{names, private_key};

/// What a literal in the text calls for.
#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    /// The rule with this index.
    Rule(usize),
    Name,
    Call(Callee),
    PrivateKey,
    /// A JSON escape that could spell part of another trigger.
    Escape,
}

/// How the escapes of ASCII start, less those of colour codes, which spell no trigger.
const ESCAPES: &[&str] = &[
    r"\u000", r"\u002", r"\u003", r"\u004", r"\u005", r"\u006", r"\u007",
];

/// The few literals of three or four bytes get a vector search, and the many longer ones a sieve.
struct Searchers {
    short: AhoCorasick,
    short_triggers: Vec<Trigger>,
    long: Sieve<Trigger, 2, 4>,
}

static SEARCHERS: LazyLock<Searchers> = LazyLock::new(|| {
    let mut all = vec![(private_key::TRIGGER, Trigger::PrivateKey)];
    all.extend(ESCAPES.iter().map(|&text| (text, Trigger::Escape)));
    all.extend(names::TRIGGERS.iter().map(|&text| (text, Trigger::Name)));
    for &(callee, endings) in calls::TRIGGERS {
        all.extend(endings.iter().map(|&text| (text, Trigger::Call(callee))));
    }
    for (index, rule) in RULES.iter().enumerate() {
        all.extend(
            rule.triggers
                .iter()
                .map(|&text| (text, Trigger::Rule(index))),
        );
    }
    let (mut short, long): (Vec<_>, Vec<_>) = all.into_iter().partition(|(text, _)| text.len() < 5);
    // The vector search deals its eight buckets out in order, and is slow where unlike literals
    // share one. Other cases of a literal join its bucket, so they come last.
    short.sort_by_key(|(text, _)| (is_other_case(text), *text));
    let (literals, short_triggers): (Vec<_>, _) = short.into_iter().unzip();
    let short = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(literals);
    Searchers {
        short: short.expect("the triggers are few"),
        short_triggers,
        long: Sieve::new(long),
    }
});

fn is_other_case(literal: &str) -> bool {
    let lower = literal.to_ascii_lowercase();
    lower != literal && names::TRIGGERS.contains(&lower.as_str())
}

/// Every trigger and where it starts, in order and with overlapping ones.
pub fn find(text: &[u8]) -> Vec<(usize, Trigger)> {
    let searchers = &*SEARCHERS;
    let mut triggers = Vec::new();
    let mut from = 0;
    while let Some(found) = searchers.short.find(Input::new(text).range(from..)) {
        triggers.push((
            found.start(),
            searchers.short_triggers[found.pattern().as_usize()],
        ));
        from = found.start() + 1;
    }
    searchers
        .long
        .search(text, |at, trigger| triggers.push((at, trigger)));
    triggers.sort_by_key(|&(at, _)| at);
    triggers
}
