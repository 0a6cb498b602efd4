//! Secrets that are known by the syntax around them: URLs, headers, commands and password files.

mod commands;
mod formats;

use std::sync::LazyLock;

use super::marker::Secret;
use super::pattern::{self, Pattern};
use super::{looks, verdict};

/// One syntax. The first of the pattern's groups that matches, or else its whole match, is masked.
pub struct Rule {
    pub kind: &'static str,
    /// Every match contains one of these, and stays on its line unless a `\` continues that.
    pub triggers: &'static [&'static str],
    pub pattern: Pattern,
    /// Whether what matched is a secret.
    accepts: fn(&[u8]) -> bool,
}

impl Rule {
    pub fn secrets(&self, text: &[u8]) -> impl Iterator<Item = Secret> {
        pattern::matches(self.pattern.regex(), text, 0)
            .filter(|found| self.has_trigger(&text[found.whole.clone()]))
            .filter(|found| (self.accepts)(&text[found.secret.clone()]))
            .map(|found| Secret {
                range: found.secret,
                kind: self.kind,
            })
    }

    /// A match without a trigger does not count, since the scan of escaped text would miss it.
    fn has_trigger(&self, text: &[u8]) -> bool {
        self.triggers
            .iter()
            .any(|trigger| memchr::memmem::find(text, trigger.as_bytes()).is_some())
    }
}

const fn rule(
    kind: &'static str,
    triggers: &'static [&'static str],
    pattern: &'static str,
) -> Rule {
    Rule {
        kind,
        triggers,
        pattern: Pattern::new(pattern),
        accepts: |value| !verdict::is_placeholder(value),
    }
}

/// A rule whose syntax also occurs in prose, so that the value must not be a plain word.
const fn wary_rule(
    kind: &'static str,
    triggers: &'static [&'static str],
    pattern: &'static str,
) -> Rule {
    let accepts = |value: &[u8]| {
        !verdict::is_placeholder(value) && (looks::random(value) || looks::like_password(value))
    };
    Rule {
        kind,
        triggers,
        pattern: Pattern::new(pattern),
        accepts,
    }
}

/// The index of the rule for `scheme://user:password@host`.
pub const URL_PASSWORD: usize = 0;

/// All rules. A trigger names its rule by an index into these.
pub static RULES: LazyLock<Vec<&Rule>> =
    LazyLock::new(|| formats::RULES.iter().chain(&commands::RULES).collect());
