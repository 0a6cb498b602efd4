//! Names that say that their value is a secret.

/// Every secret name ends in a word that holds one of these.
pub const TRIGGERS: &[&str] = &[
    "oken", "OKEN", "ecret", "ECRET", "pass", "Pass", "PASS", "pwd", "PWD", "Pwd", "_key", "-key",
    ".key", "ikey", "Key", "KEY", "dential", "DENTIAL",
];

const PASSWORD_WORDS: &[&str] = &["password", "passwd", "passphrase", "_pwd"];
const OTHER_WORDS: &[&str] = &[
    "token",
    "secret",
    "credential",
    "credentials",
    "secret_key_base",
    "secretstring",
];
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
const STAGES: &[&str] = &[
    "_prod",
    "_production",
    "_staging",
    "_dev",
    "_test",
    "_live",
    "_old",
    "_new",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Name {
    /// Its value may be any word.
    Password,
    Other,
    /// `STRIPE_KEY` or `dbPass`, but also `CACHE_KEY` and `first_pass`: only the value can tell.
    Doubtful,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn strip_word<'a>(name: &'a [u8], word: &str) -> Option<&'a [u8]> {
    let (before, end) = name.split_at_checked(name.len().checked_sub(word.len())?)?;
    end.eq_ignore_ascii_case(word.as_bytes()).then_some(before)
}

fn without_end(name: &[u8], is_dropped: impl Fn(&u8) -> bool) -> &[u8] {
    &name[..name.len()
        - name
            .iter()
            .rev()
            .take_while(|byte| is_dropped(byte))
            .count()]
}

pub fn classify(name: &[u8]) -> Option<Name> {
    let name = without_end(name, |byte| byte.is_ascii_digit() || *byte == b'_');
    let name = STAGES
        .iter()
        .find_map(|stage| strip_word(name, stage))
        .unwrap_or(name);
    let ends_in =
        |name: &[u8], words: &[&str]| words.iter().any(|word| strip_word(name, word).is_some());
    if let Some(kind) = strip_word(name, "key") {
        return match ends_in(
            without_end(kind, |byte| !byte.is_ascii_alphabetic()),
            KEY_KINDS,
        ) {
            true => Some(Name::Other),
            false => name.ends_with(b"_KEY").then_some(Name::Doubtful),
        };
    }
    if ends_in(name, PASSWORD_WORDS) || name.ends_with(b"_PASS") || name == b"Pwd" {
        return Some(Name::Password);
    }
    ends_in(name, OTHER_WORDS)
        .then_some(Name::Other)
        .or(ends_in(name, &["pass", "pwd"]).then_some(Name::Doubtful))
}

/// The kind of the secret name around `trigger`, the name, and where it ends. The text may be escaped.
pub fn at(text: &[u8], trigger: usize) -> Option<(Name, &[u8], usize)> {
    let end = trigger
        + text[trigger..]
            .iter()
            .take(32)
            .take_while(|&&byte| is_name_byte(byte))
            .count();
    if !b"=: \t\r\n\"'\\>*\x1b".contains(text.get(end)?) {
        return None;
    }
    let word_before = |end: usize| {
        end - text[..end]
            .iter()
            .rev()
            .take(64)
            .take_while(|&&byte| is_name_byte(byte))
            .count()
    };
    let mut start = word_before(trigger);
    // As in `Secret Key: …`.
    if text[start..end].eq_ignore_ascii_case(b"key") && text[..start].ends_with(b" ") {
        start = word_before(start - 1);
    }
    Some((classify(&text[start..end])?, &text[start..end], end))
}
