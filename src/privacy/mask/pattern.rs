//! Regular expressions that are compiled when first needed, which keeps start-up quick.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

/// A built-in regular expression over bytes.
pub struct Pattern {
    source: &'static str,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub const fn new(source: &'static str) -> Pattern {
        Pattern {
            source,
            compiled: OnceLock::new(),
        }
    }

    pub fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let regex = RegexBuilder::new(self.source).unicode(false).build();
            regex.expect("the patterns are tested")
        })
    }

    /// Where a pattern that starts with `^` ends, if it matches at `at`.
    pub fn end_from(&self, text: &[u8], at: usize) -> Option<usize> {
        Some(at + self.regex().find(&text[at..])?.end())
    }
}

/// A match of a pattern.
pub struct Found {
    pub whole: Range<usize>,
    /// The first of its groups that matched, or else all of it.
    pub secret: Range<usize>,
}

/// The matches from `from` on whose secret is not empty.
pub fn matches(regex: &Regex, text: &[u8], mut from: usize) -> impl Iterator<Item = Found> {
    let all = std::iter::from_fn(move || {
        if from >= text.len() {
            return None;
        }
        let groups = regex.captures_at(text, from)?;
        let whole = groups.get(0)?;
        let secret = groups.iter().skip(1).flatten().next().unwrap_or(whole);
        from = whole.end().max(whole.start() + 1);
        Some(Found {
            whole: whole.range(),
            secret: secret.range(),
        })
    });
    all.filter(|found| !found.secret.is_empty())
}
