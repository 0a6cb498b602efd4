//! Finds the names that say that their value is a secret.

use std::ops::Range;

use super::marker;
use super::strength::{Strength, classify, ends_in};

const MAX_LENGTH: usize = 80;

/// Every secret's name holds one of these, or ends in one with the byte that follows it. One that
/// ends in a quote has a twin for escaped text. Those under five bytes slow the search down.
pub const TRIGGERS: &[&str] = &[
    "token",
    "Token",
    "TOKEN",
    "secret",
    "Secret",
    "SECRET",
    "pass",
    "Pass",
    "PASS",
    "pwd",
    "PWD",
    "Pwd",
    "_pw",
    "_PW",
    "key",
    "Key",
    "KEY",
    "edential",
    "EDENTIAL",
    "auth\"",
    "auth\\",
    "auth:",
    "auth=",
    "auth ",
    "_AUTH",
    "AUTH_",
    "AUTH=",
    "Auth:",
    "Auth\"",
    "Auth\\",
    "?sig=",
    "&sig=",
    "gnature=",
    "_PAT=",
    "_PAT:",
    "_PAT\"",
    "_PAT\\",
    "_SALT",
    "_PRIVATE=",
    "_salt",
    "MNEMONIC",
    "mnemonic",
    "Mnemonic",
    "psk=\"",
    "psk=\\",
    "psk: ",
    "psk =",
    "_psk=",
    "-psk=",
    "_PSK=",
    "pw:",
    " pw is",
    " pw =",
    "_SK=",
    "creds",
    "CREDS",
];

/// A secret's name in a text.
pub struct Name<'a> {
    pub text: &'a [u8],
    pub range: Range<usize>,
    pub strength: Strength,
}

impl<'a> Name<'a> {
    /// A name that stands alone, like a JSON key.
    pub fn of(text: &'a [u8]) -> Option<Name<'a>> {
        let strength = classify(text)?;
        // Without a trigger, the scan of escaped text would pass it by.
        let quoted = [text, b"\""].concat();
        let starts = TRIGGERS
            .iter()
            .flat_map(|trigger| memchr::memmem::find_iter(&quoted, trigger));
        let is_seen = starts
            .filter_map(|start| at(text, start))
            .any(|name| name.range.end == text.len());
        is_seen.then_some(Name {
            text,
            range: 0..text.len(),
            strength,
        })
    }

    /// Whether it is written like an environment variable.
    pub fn is_upper_case(&self) -> bool {
        !self.text.iter().any(u8::is_ascii_lowercase)
    }

    pub fn is_option(&self) -> bool {
        self.text.starts_with(b"--")
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// The secret's name around a trigger. It is the same whether or not the text is escaped.
pub fn at(text: &[u8], trigger: usize) -> Option<Name<'_>> {
    // `passed` and `passing` are far more common than any secret's name.
    if let [_, b'a', b's', b's', b'e' | b'i', ..] = text[trigger..] {
        return None;
    }
    // Some triggers start with the byte before the name.
    let trigger = trigger + usize::from(!is_name_byte(text[trigger]));
    let length = text[trigger..]
        .iter()
        .take(MAX_LENGTH)
        .take_while(|&&byte| is_name_byte(byte))
        .count();
    let end = trigger + length;
    if length == MAX_LENGTH || text[end - 1] == b'.' {
        return None;
    }
    let mut start = word_start(text, trigger);
    if start >= end || text[..start].ends_with(marker::OPENING.as_bytes()) {
        return None;
    }
    // As in `Secret Key: …`.
    if text[start..end].eq_ignore_ascii_case(b"key") && text[..start].ends_with(b" ") {
        let previous = word_start(text, start - 1);
        if text[previous].is_ascii_alphabetic() {
            start = previous;
        }
    }
    let name = &text[start..end];
    // A test's result and the working directory.
    if name == b"PASS" && text.get(end) != Some(&b'=') || name == b"OLDPWD" {
        return None;
    }
    let strength = classify(name)?;
    // "Tests pass when…" assigns nothing, but "the key is…" may.
    let is_key = ends_in(name, "key") || name.starts_with(b"--") || name.contains(&b'_');
    if strength.is_weak()
        && !is_key
        && matches!(text[end..], [b' ', b'a'..=b'z', ..] | [b',' | b')', ..])
    {
        return None;
    }
    Some(Name {
        text: name,
        range: start..end,
        strength,
    })
}

/// Where the word before `end` starts, not counting the letters of an escape like `\n`.
fn word_start(text: &[u8], end: usize) -> usize {
    let start = end
        - text[..end]
            .iter()
            .rev()
            .take(MAX_LENGTH)
            .take_while(|&&byte| is_name_byte(byte))
            .count();
    if !text[..start].ends_with(b"\\") {
        return start;
    }
    match text[start..] {
        [b'n' | b'r' | b't' | b'b' | b'f', ..] => start + 1,
        [b'u', ..] if start + 5 <= end => start + 5,
        _ => start,
    }
}
