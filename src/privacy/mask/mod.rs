//! Replaces secrets in text. It never knows where the text goes.
//!
//! A secret is known by its shape ([`providers`], [`private_key`]), by the syntax around it
//! ([`rules`], [`calls`]) or by its name ([`assignment`], [`table`], [`nearby`]). All of it takes
//! linear time.
//!
//! Nearly all text holds no secret, so [`Masker::may_hold_secret`] looks at it still escaped, and
//! only the rest is decoded and masked.

mod assignment;
mod calls;
mod entries;
mod escaped;
mod lines;
mod links;
mod long_words;
mod looks;
mod marker;
mod names;
mod nearby;
mod pattern;
mod phrase;
mod private_key;
mod providers;
mod rules;
mod scan;
mod sieve;
mod strength;
mod table;
#[cfg(test)]
mod tests;
mod triggers;
mod value;
mod verdict;
mod word_list;

use std::borrow::Cow;

use regex::bytes::Regex;
use serde_json::Value;

use crate::json;
use marker::Secret;

/// The version of the built-in rules. Raise it when they catch more, so that stored text is masked
/// again.
pub const RULES_VERSION: u32 = 3;

/// How often a text is searched before it is masked whole. Only a pattern like `\b\w`, which finds
/// something new beside each marker that it leaves, gets this far.
const MAX_ROUNDS: usize = 16;

/// The built-in rules and the user's own patterns.
#[derive(Clone, Default)]
pub struct Masker {
    own_patterns: Vec<Regex>,
}

impl Masker {
    pub fn new(own_patterns: &[String]) -> Result<Masker, regex::Error> {
        let compiled = own_patterns.iter().map(|pattern| Regex::new(pattern));
        Ok(Masker {
            own_patterns: compiled.collect::<Result<_, _>>()?,
        })
    }

    /// Replaces each secret by `[masked:kind]`. Masking the result again changes nothing.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.mask_with(text, scan::secrets)
    }

    /// Masks a path, a branch, a project or a remote: only by shape and by the user's patterns,
    /// since `fix/token=refresh` assigns nothing.
    pub fn mask_name<'a>(&self, name: &'a str) -> Cow<'a, str> {
        self.mask_with(name, scan::shaped_secrets)
    }

    /// Masks every string and key in a value, and strings whose key is a secret's name.
    pub fn mask_value(&self, value: &mut Value) {
        entries::mask(self, value);
    }

    /// Whether masking could change a value, given as JSON. It never says no wrongly.
    pub fn may_hold_secret(&self, source: &[u8]) -> bool {
        if !self.own_patterns.is_empty() {
            return true;
        }
        if let [b'"', content @ .., b'"'] = source {
            return escaped::holds_secret(content);
        }
        // Unescaping would run the strings of an object together, so it is parsed instead.
        escaped::has_clue(source)
            && json::parse::<Value>(source).is_none_or(|value| self.would_change(value))
    }

    fn would_change(&self, value: Value) -> bool {
        let mut masked = value.clone();
        self.mask_value(&mut masked);
        masked != value
    }

    /// Masks until nothing is left, since a marker changes how the text beside it reads.
    fn mask_with<'a>(&self, text: &'a str, built_in: fn(&[u8]) -> Vec<Secret>) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for _ in 0..MAX_ROUNDS {
            let mut secrets = built_in(text.as_bytes());
            marker::drop_overlapping(text.as_bytes(), &mut secrets);
            secrets.extend(self.own_secrets(text.as_bytes()));
            if secrets.is_empty() {
                return text;
            }
            text = Cow::Owned(marker::replace(&text, secrets));
        }
        Cow::Owned(marker::of("custom"))
    }

    /// What the user's patterns match. They see only the text between markers.
    fn own_secrets(&self, text: &[u8]) -> Vec<Secret> {
        let mut secrets = Vec::new();
        if self.own_patterns.is_empty() {
            return secrets;
        }
        for gap in marker::gaps(text) {
            for regex in &self.own_patterns {
                for found in pattern::matches(regex, &text[..gap.end], gap.start) {
                    secrets.push(Secret {
                        range: found.secret,
                        kind: "custom",
                    });
                }
            }
        }
        secrets
    }
}
