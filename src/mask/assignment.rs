//! Values that are secret because of the name they are given: `DB_PASSWORD=…`, `"apiKey": "…"`, `--token …`.

use std::ops::Range;

/// Every secret name ends in a word that holds one of these.
pub const TRIGGERS: &[&str] = &[
    "oken", "OKEN", "ecret", "ECRET", "pass", "Pass", "PASS", "_pwd", "_PWD", "Pwd", "_key", "-key", "ikey", "Key",
    "KEY", "dential", "DENTIAL",
];

const PASSWORD_WORDS: &[&str] = &["password", "passwd", "passphrase", "_pass", "_pwd"];
const OTHER_WORDS: &[&str] = &["token", "secret", "credential", "credentials", "secret_key_base"];
const KEY_KINDS: &[&str] = &[
    "api",
    "access",
    "secret",
    "private",
    "account",
    "auth",
    "signing",
    "encryption",
    "master",
    "license",
    "app",
    "client",
    "service",
    "subscription",
    "role",
];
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
];

#[derive(Clone, Copy, PartialEq)]
enum Name {
    Password,
    Other,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

fn strip_word<'a>(name: &'a [u8], word: &str) -> Option<&'a [u8]> {
    let (before, end) = name.split_at_checked(name.len().checked_sub(word.len())?)?;
    end.eq_ignore_ascii_case(word.as_bytes()).then_some(before)
}

fn classify(name: &[u8]) -> Option<Name> {
    let ends_in = |name: &[u8], words: &[&str]| words.iter().any(|word| strip_word(name, word).is_some());
    if let Some(kind) = strip_word(name, "key") {
        let kind = strip_word(kind, "_").or(strip_word(kind, "-")).unwrap_or(kind);
        return ends_in(kind, KEY_KINDS).then_some(Name::Other);
    }
    if ends_in(name, PASSWORD_WORDS) || name == b"Pwd" {
        return Some(Name::Password);
    }
    ends_in(name, OTHER_WORDS).then_some(Name::Other)
}

/// Whether a JSON object's string `value` is a secret because of its `key`.
pub fn is_secret_entry(key: &str, value: &str) -> bool {
    classify(key.as_bytes()).is_some_and(|name| is_secret_literal(name, value.as_bytes()))
}

fn is_secret_literal(name: Name, value: &[u8]) -> bool {
    let placeholder = matches!(
        value,
        [b'$', b'{' | b'(' | b'A'..=b'Z', ..] | [b'<', .., b'>'] | [b'{', .., b'}'] | [b'%', b's' | b'(', ..]
    ) || value.starts_with(b"[masked")
        || value.iter().all(|byte| b"*xX. ".contains(byte));
    !placeholder && if name == Name::Password { value.len() >= 4 } else { value.len() >= 8 && !value.contains(&b' ') }
}

/// The name around `trigger` and what follows it, if it is a secret's name and is followed by a value.
/// It reads escaped text as well as plain, so the fast scan can use it to rule a trigger out.
fn name_at(text: &[u8], trigger: usize) -> Option<(Name, &[u8], usize)> {
    let end = trigger + text[trigger..].iter().take(32).take_while(|&&byte| is_name_byte(byte)).count();
    if !matches!(text.get(end)?, b'=' | b':' | b' ' | b'\t' | b'"' | b'\'' | b'\\') {
        return None;
    }
    let start = trigger - text[..trigger].iter().rev().take(64).take_while(|&&byte| is_name_byte(byte)).count();
    let name = &text[start..end];
    let escaped_break = start > 0 && text[start - 1] == b'\\';
    let kind = classify(name).or_else(|| classify(name.get(1..).filter(|_| escaped_break)?))?;
    Some((kind, name, end))
}

pub fn may_be_secret(text: &[u8], trigger: usize) -> bool {
    name_at(text, trigger).is_some()
}

/// The secret value given to the name around `trigger`, in plain text.
pub fn secret_at(text: &[u8], trigger: usize) -> Option<Range<usize>> {
    let (kind, name, name_end) = name_at(text, trigger)?;
    let past =
        |at: usize, bytes: &[u8]| at + text[at..].iter().take(80).take_while(|byte| bytes.contains(byte)).count();
    let sign = past(past(past(name_end, b"\\\"'"), b"]"), b" \t");
    let after_sign = match &text[sign..] {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => sign + 2,
        [b'=' | b':', ..] => sign + 1,
        _ if name.starts_with(b"--") && text[name_end] == b' ' => sign,
        _ => return None,
    };
    let start = past(after_sign, b" \t");
    let quote_at = past(start, b"\\");
    if let Some(&quote @ (b'"' | b'\'' | b'`')) = text.get(quote_at) {
        let (opening, start) = (&text[start..=quote_at], quote_at + 1);
        let rest = &text[start..];
        let closes = |&at: &usize| {
            rest[at] == b'\n' || rest[..=at].ends_with(opening) && (opening.len() > 1 || !rest[..at].ends_with(b"\\"))
        };
        let end = memchr::memchr2_iter(quote, b'\n', rest).find(closes).filter(|&at| rest[at] == quote)?;
        let value = &rest[..end + 1 - opening.len()];
        return (is_secret_literal(kind, value) && !value.starts_with(b" ")).then(|| start..start + value.len());
    }
    let length = text[start..]
        .iter()
        .take_while(|byte| !byte.is_ascii_whitespace() && !b"\"'`\\,;&()[]{}<>".contains(byte))
        .count();
    let value = &text[start..start + length];
    let next = text.get(start + length).copied().unwrap_or(b'\n');
    let is_setting = after_sign == sign || !name.iter().any(u8::is_ascii_lowercase) && start == name_end + 1;
    let is_code = b"([<".contains(&next)
        || matches!(value.first(), Some(b'$' | b'-' | b'*') | None)
        || NOT_VALUES.iter().any(|word| value.eq_ignore_ascii_case(word.as_bytes()));
    let reads_as_name = value.iter().all(|byte| byte.is_ascii_alphabetic() || b"_.:?!".contains(byte));
    // `password: swordfish` ends its line; `password: Password,` and `password = other` are code.
    let is_plain_password = kind == Name::Password
        && sign == name_end
        && (b"\r\n;&".contains(&next) || start == name_end + 1 && next == b' ')
        && value.iter().all(u8::is_ascii_alphabetic)
        && classify(value).is_none();
    let is_secret =
        !is_code && (is_setting || !reads_as_name || is_plain_password || value.len() >= 32 && !value.contains(&b'.'));
    (is_secret && is_secret_literal(kind, value)).then_some(start..start + length)
}
