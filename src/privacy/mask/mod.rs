//! Replaces secrets in text. It never knows where the text goes.
//!
//! Nearly all text holds no secret, so [`Masker::may_hold_secret`] looks at it still escaped, and
//! only the rest is decoded and masked.

mod assignment;
mod names;
mod rules;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use regex::bytes::{Regex, RegexBuilder};
use serde_json::Value;

use crate::json;
use rules::RULES;

#[derive(Clone, Copy)]
enum Trigger {
    Rule(usize),
    Assignment,
    /// An escape that could spell part of another trigger.
    Escape,
}

struct Literals {
    searcher: AhoCorasick,
    triggers: Vec<Trigger>,
}

/// The built-in rules. A pattern is compiled when its trigger is first seen, which keeps start-up quick.
struct Scanner {
    /// The vector search filters on as many bytes as its shortest literal has, so the short ones are apart.
    sets: [Literals; 2],
    patterns: Vec<OnceLock<Regex>>,
}

static SCANNER: LazyLock<Scanner> = LazyLock::new(|| {
    let of_rules = RULES.iter().enumerate().flat_map(|(index, rule)| {
        rule.triggers
            .iter()
            .map(move |&text| (text, Trigger::Rule(index)))
    });
    let of_names = names::TRIGGERS
        .iter()
        .map(|&text| (text, Trigger::Assignment));
    let of_escapes = ["\\u00", ":\\/"].map(|text| (text, Trigger::Escape));
    let (short, long): (Vec<_>, Vec<_>) = of_rules
        .chain(of_names)
        .chain(of_escapes)
        .partition(|(text, _)| text.len() < 4);
    let sets = [short, long].map(|set| {
        let (literals, triggers): (Vec<_>, _) = set.into_iter().unzip();
        let searcher = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostFirst)
            .build(literals);
        Literals {
            searcher: searcher.expect("the triggers are few"),
            triggers,
        }
    });
    Scanner {
        sets,
        patterns: RULES.iter().map(|_| OnceLock::new()).collect(),
    }
});

impl Literals {
    /// Every trigger, overlapping ones included.
    fn find<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (usize, Trigger)> + 'a {
        let mut from = 0;
        std::iter::from_fn(move || {
            let found = self
                .searcher
                .find(aho_corasick::Input::new(text).range(from..))?;
            from = found.start() + 1;
            Some((found.start(), self.triggers[found.pattern().as_usize()]))
        })
    }
}

impl Scanner {
    fn pattern(&self, rule: usize) -> &Regex {
        self.patterns[rule].get_or_init(|| {
            RegexBuilder::new(RULES[rule].pattern)
                .unicode(false)
                .build()
                .expect("the rules are tested")
        })
    }

    fn secrets(&self, text: &[u8]) -> Vec<Secret> {
        let mut secrets = Vec::new();
        let mut rules_run = 0u64;
        let mut assigned = 0..0;
        for (at, trigger) in self.sets.iter().flat_map(|set| set.find(text)) {
            match trigger {
                Trigger::Rule(rule) if rules_run & 1 << rule == 0 => {
                    rules_run |= 1 << rule;
                    secrets.extend(matches_of(self.pattern(rule), text, RULES[rule].name));
                }
                Trigger::Assignment if !assigned.contains(&at) => {
                    if let Some(range) = assignment::secret_at(text, at) {
                        assigned = range.clone();
                        secrets.push(Secret {
                            range,
                            name: "secret",
                        });
                    }
                }
                _ => {}
            }
        }
        secrets
    }
}

struct Secret {
    range: Range<usize>,
    name: &'static str,
}

fn matches_of<'a>(
    pattern: &'a Regex,
    text: &'a [u8],
    name: &'static str,
) -> impl Iterator<Item = Secret> + 'a {
    let groups = pattern
        .captures_iter(text)
        .filter_map(|groups| groups.iter().skip(1).flatten().next().or(groups.get(0)));
    groups
        .filter(|found| !found.is_empty())
        .map(move |found| Secret {
            range: found.range(),
            name,
        })
}

#[derive(Clone, Default)]
pub struct Masker {
    own_patterns: Vec<Regex>,
}

impl Masker {
    pub fn new(own_patterns: &[String]) -> Result<Masker, regex::Error> {
        Ok(Masker {
            own_patterns: own_patterns
                .iter()
                .map(|pattern| Regex::new(pattern))
                .collect::<Result<_, _>>()?,
        })
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let bytes = text.as_bytes();
        let mut secrets = SCANNER.secrets(bytes);
        secrets.extend(
            self.own_patterns
                .iter()
                .flat_map(|pattern| matches_of(pattern, bytes, "custom")),
        );
        if secrets.is_empty() {
            return Cow::Borrowed(text);
        }
        secrets.sort_by_key(|secret| (secret.range.start, secret.name == "secret"));
        let mut masked = String::with_capacity(text.len());
        let mut copied = 0;
        for Secret { range, name } in secrets {
            if range.start >= copied {
                masked.extend([
                    &text[copied..text.floor_char_boundary(range.start).max(copied)],
                    "[masked:",
                    name,
                    "]",
                ]);
            }
            copied = copied.max(text.ceil_char_boundary(range.end));
        }
        masked.push_str(&text[copied..]);
        Cow::Owned(masked)
    }

    /// Masks every string and key in a value, and strings whose key is a secret's name.
    pub fn mask_value(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Cow::Owned(masked) = self.mask(text) {
                    *text = masked;
                }
            }
            Value::Array(items) => {
                let mut option = String::new();
                for item in items {
                    self.mask_entry(&option, item);
                    option = item
                        .as_str()
                        .filter(|text| text.starts_with("--"))
                        .unwrap_or_default()
                        .into();
                }
            }
            Value::Object(entries) => {
                for (key, mut value) in std::mem::take(entries) {
                    self.mask_entry(&key, &mut value);
                    entries.insert(self.mask(&key).into_owned(), value);
                }
            }
            _ => {}
        }
    }

    fn mask_entry(&self, name: &str, value: &mut Value) {
        self.mask_value(value);
        if value
            .as_str()
            .is_some_and(|text| assignment::is_secret_entry(name, text))
        {
            *value = "[masked:secret]".into();
        }
    }

    /// Whether masking could change a value, given as JSON. It never says no wrongly.
    pub fn may_hold_secret(&self, source: &[u8]) -> bool {
        if !self.own_patterns.is_empty() {
            return true;
        }
        let mut plain = Vec::new();
        for set in &SCANNER.sets {
            let mut examined = 1;
            for (at, trigger) in set.find(source) {
                match trigger {
                    Trigger::Rule(rules::PRIVATE_KEY) => return true,
                    _ if at < examined => continue,
                    Trigger::Assignment if !assignment::may_be_secret(source, at) => continue,
                    _ => {}
                }
                // Unescaping would run the strings of an object together.
                if !source.starts_with(b"\"") {
                    return json::parse::<Value>(source)
                        .is_none_or(|value| self.would_change(value));
                }
                let content = &source[..source.len() - 1];
                let line = escaped_line_around(content, examined, at);
                examined = line.end;
                // A name's value may be on the next line.
                let end =
                    escaped_line_around(content, line.end, content.len().min(line.end + 1)).end;
                plain.clear();
                json::unescape_into(&source[line.start..end], &mut plain);
                if !SCANNER.secrets(&plain).is_empty() {
                    return true;
                }
            }
        }
        false
    }

    fn would_change(&self, value: Value) -> bool {
        let mut masked = value.clone();
        self.mask_value(&mut masked);
        masked != value
    }
}

fn escaped_line_around(source: &[u8], floor: usize, at: usize) -> Range<usize> {
    let breaks_line = |&backslash: &usize| {
        source.get(backslash + 1) == Some(&b'n')
            && source[..backslash]
                .iter()
                .rev()
                .take_while(|&&byte| byte == b'\\')
                .count()
                % 2
                == 0
    };
    let start = memchr::memrchr_iter(b'\\', &source[floor..at])
        .map(|found| floor + found)
        .find(breaks_line);
    let end = memchr::memchr_iter(b'\\', &source[at..])
        .map(|found| at + found)
        .find(breaks_line);
    start.unwrap_or(floor)..end.unwrap_or(source.len())
}
