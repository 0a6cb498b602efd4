//! Values that are secret because of the name they are given: `DB_PASSWORD=…`, `"apiKey": "…"`, `--token …`.
//!
//! Where the syntax is surely an assignment, nearly any value is masked. Elsewhere it must look random.

use std::ops::Range;

use super::names::{self, Name, classify};

/// Words that stand where a value would, in code and in prose.
const NOT_VALUES: &[&str] = &[
    "none",
    "null",
    "true",
    "false",
    "string",
    "undefined",
    "required",
    "optional",
    "bytes",
    "boolean",
    "number",
    "text",
    "await",
    "secretstr",
    "same-origin",
];
/// What may stand between a name and its value, besides punctuation: types, and the other half of a pair.
const LINKING_WORDS: &[&str] = &["str", "string", "b", "r", "value", "is", "-", "="];
const MAX_LINK: usize = 60;
const MIN_RANDOM: usize = 12;

/// Whether a JSON string `value` is a secret because of its `key`, or of the option before it.
pub fn is_secret_entry(key: &str, value: &str) -> bool {
    classify(key.as_bytes()).is_some_and(|name| is_secret_literal(name, value.as_bytes()))
}

fn is_secret_literal(name: Name, value: &[u8]) -> bool {
    let is_placeholder = matches!(
        value,
        [b'$', b'{' | b'(' | b'A'..=b'Z', ..]
            | [b'<', .., b'>']
            | [b'{', .., b'}']
            | [b'%', b's' | b'(', ..]
            | [b'^', b'0'..=b'9', b'.', ..]
    ) || value.starts_with(b"[masked")
        || value.iter().all(|byte| b"*xX. ".contains(byte))
        || NOT_VALUES
            .iter()
            .any(|word| value.eq_ignore_ascii_case(word.as_bytes()));
    !is_placeholder
        && match name {
            Name::Password => value.len() >= 4,
            Name::Other => value.len() >= 8 && !value.contains(&b' '),
            Name::Doubtful => looks_random(value),
        }
}

fn is_token_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-+/".contains(byte)
}

/// How often lower case, upper case and digits take turns.
fn turns(value: &[u8]) -> usize {
    let class = |byte: u8| {
        (
            byte.is_ascii_lowercase(),
            byte.is_ascii_uppercase(),
            byte.is_ascii_digit(),
        )
    };
    value
        .windows(2)
        .filter(|pair| {
            pair.iter().all(u8::is_ascii_alphanumeric) && class(pair[0]) != class(pair[1])
        })
        .count()
}

fn looks_random(value: &[u8]) -> bool {
    let numbers = value
        .split(|byte| !byte.is_ascii_digit())
        .filter(|digits| !digits.is_empty())
        .count();
    value.len() >= MIN_RANDOM
        && !value.contains(&b' ')
        && turns(value) >= (value.len() / if numbers > 1 { 4 } else { 2 }).max(3)
}

/// `config.token` or `process.env.API_KEY`.
fn is_field_path(value: &[u8]) -> bool {
    let is_identifier = |part: &[u8]| {
        part.first().is_some_and(|byte| !byte.is_ascii_digit())
            && part
                .iter()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_?!".contains(byte))
            && !looks_random(part)
    };
    value.contains(&b'.') && value.split(|&byte| byte == b'.').all(is_identifier)
}

/// Whether [`secret_at`] could find something here, once the text is unescaped.
pub fn may_be_secret(escaped: &[u8], trigger: usize) -> bool {
    // An escape can lengthen the name, as in `\nPwd`, and what follows it.
    names::at(escaped, trigger).is_some_and(|(kind, name, end)| {
        let mut words =
            escaped[end..escaped.len().min(end + 3 * MAX_LINK)].split(u8::is_ascii_whitespace);
        kind != Name::Doubtful
            || name.ends_with(b"Pwd")
            || words.any(|word| word.len() >= MIN_RANDOM && turns(word) >= 3)
    })
}

/// The secret value given to the name around `trigger`, in plain text.
pub fn secret_at(text: &[u8], trigger: usize) -> Option<Range<usize>> {
    let (kind, name, name_end) = names::at(text, trigger)?;
    assigned(text, kind, name, name_end).or_else(|| random_value_after(text, name_end))
}

fn past(text: &[u8], at: usize, bytes: &[u8]) -> usize {
    at + text[at..]
        .iter()
        .take(MAX_LINK)
        .take_while(|byte| bytes.contains(byte))
        .count()
}

fn assigned(text: &[u8], kind: Name, name: &[u8], name_end: usize) -> Option<Range<usize>> {
    let sign = past(
        text,
        past(text, past(text, name_end, b"\\\"'"), b"]"),
        b" \t",
    );
    let is_upper_case = !name.iter().any(u8::is_ascii_lowercase);
    let after_sign = match &text[sign..] {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b':', b'=' | b'-', ..] | [b'=', b'>', ..] => sign + 2,
        [b'=' | b':', ..] => sign + 1,
        // SQL: `WITH PASSWORD '…'`.
        [b'\'', ..] if name == b"PASSWORD" && text[name_end] == b' ' => sign,
        _ if name.starts_with(b"--") && text[name_end] == b' ' => sign,
        _ => return None,
    };
    let start = past(text, after_sign, b" \t");
    let rest = &text[start..];
    let range = match text.get(past(text, start, b"\\"))? {
        b'"' | b'\'' | b'`' => quoted(rest)?,
        _ if after_sign == sign || is_upper_case && start == after_sign && sign == name_end => {
            setting(rest)?
        }
        _ => bare(rest, kind)?,
    };
    is_secret_literal(kind, &rest[range.clone()]).then_some(start + range.start..start + range.end)
}

/// The quotes may be escaped, as in JSON inside JSON.
fn quoted(text: &[u8]) -> Option<Range<usize>> {
    let (opening, rest) = text.split_at(past(text, 0, b"\\") + 1);
    let closes = |&at: &usize| {
        rest[at] == b'\n'
            || rest[..=at].ends_with(opening) && (opening.len() > 1 || !rest[..at].ends_with(b"\\"))
    };
    let end = memchr::memchr2_iter(*opening.last()?, b'\n', rest)
        .find(closes)
        .filter(|&at| rest[at] != b'\n')?;
    // In `print("Token:", token, "…")` the first quote closes a string.
    (!b" ),+".contains(&rest[0])).then_some(opening.len()..end + 1)
}

/// After `NAME=` or `--option`, a value may hold any punctuation.
fn setting(text: &[u8]) -> Option<Range<usize>> {
    let word = text
        .split(|byte| byte.is_ascii_whitespace() || b"\"'`\\".contains(byte))
        .next()?;
    let value = &word[..word.iter().rposition(|byte| !b";,)]}".contains(byte))? + 1];
    let name = value.split(|byte| b"([".contains(byte)).next()?;
    let is_call = name.len() < value.len()
        && (word.ends_with(b")") || word.ends_with(b"]") || name.len() + 1 == word.len());
    let is_variable = value
        .iter()
        .all(|byte| byte.is_ascii_uppercase() || *byte == b'_')
        && (value.contains(&b'_') || classify(value).is_some());
    let is_code = is_call
        || is_variable
        || is_field_path(name)
        || value.starts_with(b"$")
        || value.starts_with(b"--");
    (!is_code).then_some(0..value.len())
}

/// Without quotes, this is either a configuration file or code.
fn bare(text: &[u8], kind: Name) -> Option<Range<usize>> {
    let value = text
        .split(|byte| byte.is_ascii_whitespace() || b"\"'`\\,;&()[]{}<>".contains(byte))
        .next()?;
    let after = &text[value.len()..];
    let is_code = b"([<".contains(after.first().unwrap_or(&b'\n'))
        || b"$-*".contains(value.first()?)
        || is_field_path(value);
    let is_name = value
        .iter()
        .all(|byte| byte.is_ascii_alphabetic() || b"_:?".contains(byte));
    let is_secret = match kind {
        // `password: swordfish` ends its line; `password: Password,` and `password = new_password` are code.
        Name::Password => {
            let is_last = matches!(
                after,
                [] | [b'\r' | b'\n' | b'&' | b'"' | b'\'', ..]
                    | [b' ', b'#' | b' ', ..]
                    | [b';', b'A'..=b'z', ..]
            );
            !is_name || is_last && classify(value).is_none()
        }
        _ => {
            value.iter().filter(|byte| byte.is_ascii_digit()).count() >= 3
                || looks_random(value)
                || value.len() >= 16 && !value.contains(&b'_') && !is_name
        }
    };
    (is_secret && !is_code).then_some(0..value.len())
}

/// `API_KEY: str = "…"`, `<password>…`, `ENV TOKEN …`, or `value: …` on the line below.
fn random_value_after(text: &[u8], name_end: usize) -> Option<Range<usize>> {
    let (mut at, mut lines) = (name_end, 1);
    while at < name_end + MAX_LINK && lines <= 2 {
        let rest = &text[at..];
        let word = rest.split(|byte| !is_token_byte(byte)).next()?;
        at += match rest.first()? {
            b'\x1b' => 1 + rest.iter().take(12).position(u8::is_ascii_alphabetic)?,
            b'=' if rest.get(1) == Some(&b'=') => return None,
            byte if word.is_empty() => {
                lines += usize::from(*byte == b'\n');
                b" \t\r\n\"'`\\:=,(>|*&$".contains(byte).then_some(1)?
            }
            _ if LINKING_WORDS
                .iter()
                .any(|linking| word.eq_ignore_ascii_case(linking.as_bytes())) =>
            {
                word.len()
            }
            _ => {
                return (looks_random(word) && rest.get(word.len()) != Some(&b'('))
                    .then_some(at..at + word.len());
            }
        };
    }
    None
}
