//! Looks for secrets in JSON that is still escaped, and decodes only the lines around a clue.
//!
//! That is enough because no rule looks above its trigger's line, or needs more than
//! [`lines::AHEAD`] lines below it to find its first secret.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::rules::URL_PASSWORD;
use super::triggers::{self, Trigger};
use super::{lines, names, providers, scan};
use crate::json::Str;

/// How much must be decoded to judge a trigger.
#[derive(PartialEq)]
enum Reach {
    Nothing,
    Lines,
    Everything,
}

fn reach(source: &[u8], at: usize, trigger: Trigger) -> Reach {
    match trigger {
        Trigger::Name if names::at(source, at).is_none() => Reach::Nothing,
        Trigger::Rule(URL_PASSWORD) if !may_have_user(&source[at..]) => Reach::Nothing,
        Trigger::Name | Trigger::Call(_) | Trigger::Rule(_) => Reach::Lines,
        Trigger::Escape | Trigger::PrivateKey => Reach::Everything,
    }
}

/// Whether the URL that the text starts with could have an `@` in it.
fn may_have_user(url: &[u8]) -> bool {
    let head = &url[..url.len().min(lines::MAX_LENGTH)];
    memchr::memchr3(b'@', b' ', b'"', head).is_none_or(|end| head[end] == b'@')
}

/// Whether any JSON has something in it that is worth decoding.
pub fn has_clue(source: &[u8]) -> bool {
    let mut triggers = triggers::find(source).into_iter();
    triggers.any(|(at, trigger)| reach(source, at, trigger) != Reach::Nothing)
        || may_hold_token(source)
}

/// Whether something has a token's shape, or could have it once `\/` is decoded.
fn may_hold_token(source: &[u8]) -> bool {
    static ESCAPED_SLASH: LazyLock<Finder> = LazyLock::new(|| Finder::new("\\/"));
    ESCAPED_SLASH.find(source).is_some() || !providers::candidates(source).is_empty()
}

/// Whether the bytes between a string's quotes hold a secret.
pub fn holds_secret(content: &[u8]) -> bool {
    let is_in_whole = || !scan::secrets(Str(content).text().as_bytes()).is_empty();
    let mut clues = Vec::new();
    for (at, trigger) in triggers::find(content) {
        match reach(content, at, trigger) {
            Reach::Nothing => {}
            Reach::Lines => clues.push(at),
            Reach::Everything => return is_in_whole(),
        }
    }
    if may_hold_token(content) {
        return is_in_whole();
    }
    windows(content, &clues)
        .into_iter()
        .any(|window| !scan::triggered_secrets(Str(&content[window]).text().as_bytes()).is_empty())
}

/// The lines from each clue on, joined where they touch so that none is decoded twice.
fn windows(content: &[u8], clues: &[usize]) -> Vec<Range<usize>> {
    let mut windows: Vec<Range<usize>> = Vec::new();
    let mut clue_line_end = 0;
    for &clue in clues {
        if clue < clue_line_end {
            continue;
        }
        let start = line_start(content, clue);
        clue_line_end = line_end(content, clue);
        let end = (0..lines::AHEAD).fold(clue_line_end, |end, _| line_end(content, end));
        match windows.last_mut() {
            Some(last) if start <= last.end => last.end = end,
            _ => windows.push(start..end),
        }
    }
    windows
}

/// Whether a backslash starts a `\n` that ends a line which is not continued.
fn breaks_line(content: &[u8], backslash: usize) -> bool {
    let before = &content[..backslash];
    content.get(backslash + 1) == Some(&b'n')
        && !before.ends_with(b"\\")
        && !before.ends_with(b"\\\\\\r")
}

fn line_start(content: &[u8], at: usize) -> usize {
    let found =
        memchr::memrchr_iter(b'\\', &content[..at]).find(|&found| breaks_line(content, found));
    found.map_or(0, |found| found + 2)
}

/// The end of the line, after its line break.
fn line_end(content: &[u8], at: usize) -> usize {
    let found =
        memchr::memchr_iter(b'\\', &content[at..]).find(|found| breaks_line(content, at + found));
    found.map_or(content.len(), |found| at + found + 2)
}
