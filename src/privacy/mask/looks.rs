//! What a value looks like on its own: random, a password, words or code.

use super::pattern::Pattern;
use super::word_list::WordList;

const MIN_RANDOM: usize = 12;

/// The words of an identifier: `parseHTTPHeader_v2` has `parse`, `HTTP`, `Header` and `v`.
pub fn words(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        text = &text[text.iter().position(u8::is_ascii_alphabetic)?..];
        let upper = text
            .iter()
            .take_while(|byte| byte.is_ascii_uppercase())
            .count();
        let lower = text[upper..]
            .iter()
            .take_while(|byte| byte.is_ascii_lowercase())
            .count();
        let length = if upper > 1 && lower > 0 {
            upper - 1
        } else {
            upper + lower
        };
        let (word, rest) = text.split_at(length);
        text = rest;
        Some(word)
    })
}

fn is_pronounceable(word: &[u8]) -> bool {
    let is_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
    let vowels = word.iter().filter(|byte| is_vowel(byte)).count();
    word.len() >= 3
        && vowels * 7 >= word.len()
        && word.split(is_vowel).all(|consonants| consonants.len() <= 4)
}

/// Whether most of it is words, as in `TestParseV2Header_Base64`.
fn is_wordy(value: &[u8]) -> bool {
    let numbers = value
        .split(|byte| !byte.is_ascii_digit())
        .filter(|digits| !digits.is_empty())
        .count();
    let letters: usize = words(value).map(<[u8]>::len).sum();
    let in_words: usize = words(value)
        .filter(|word| is_pronounceable(word))
        .map(<[u8]>::len)
        .sum();
    // Random letters have short pronounceable pieces too, but those are seldom long on average.
    let has_long_words = letters * 2 >= words(value).count() * 7;
    has_long_words && in_words * 5 >= (letters + numbers) * 3
}

fn is_hex(value: &[u8]) -> bool {
    value
        .iter()
        .all(|byte| byte.is_ascii_hexdigit() || *byte == b'-')
}

/// Whether it seems to be generated rather than written.
pub fn random(value: &[u8]) -> bool {
    let letters = value
        .iter()
        .filter(|byte| byte.is_ascii_alphabetic())
        .count();
    if value.len() < MIN_RANDOM || letters < 3 || !value.iter().all(u8::is_ascii_graphic) {
        return false;
    }
    if is_hex(value) {
        return true;
    }
    // Names and versions like `ci-go-v1.22-x64` come in short parts.
    let has_long_part = value
        .split(|byte| b"-_./:".contains(byte))
        .any(|part| part.len() >= 8 && !is_wordy(part) && !part.iter().all(u8::is_ascii_digit));
    has_long_part && !is_wordy(value)
}

pub fn mixed_case(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_uppercase) && value.iter().any(u8::is_ascii_lowercase)
}

/// A commit's hash, a checksum or a UUID.
pub fn like_id(value: &[u8]) -> bool {
    is_hex(value) && matches!(value.len(), ..16 | 36 | 40)
}

/// Several labels and then a checksum: `tools-v0-linux-3f2a…`.
pub fn like_cache_key(value: &[u8]) -> bool {
    let mut parts = value.split(|&byte| byte == b'-');
    parts.next_back().is_some_and(is_hex) && parts.filter(|part| is_wordy(part)).count() >= 2
}

/// The key of an object or of an entry in a store: `logs/2031/3f2a….gz` or `user:3f2a…`.
pub fn like_entry_key(value: &[u8]) -> bool {
    let label = value
        .iter()
        .take_while(|byte| byte.is_ascii_lowercase() || b"_-".contains(byte))
        .count();
    // Base64 has slashes too.
    label >= 3
        && matches!(value.get(label), Some(b':' | b'/'))
        && value.iter().any(|byte| b".:-_".contains(byte))
}

/// Letters with digits or symbols, as people choose passwords: `Summer2031!`.
pub fn like_password(value: &[u8]) -> bool {
    static TERMS: WordList =
        WordList::new("sha md aes rsa utf base argon pbkdf oauth uint int float hmac http");
    let has_symbol = value.iter().any(|byte| b"!@#$%^&*;".contains(byte));
    value.len() >= 6
        && value
            .iter()
            .all(|byte| byte.is_ascii_graphic() && !b"/\\(){}[]<>|:".contains(byte))
        && words(value).next().is_some_and(|word| !TERMS.has(word))
        && words(value).map(<[u8]>::len).sum::<usize>() >= 3
        && (value.iter().any(u8::is_ascii_digit) || has_symbol && !value.ends_with(b"!"))
}

/// A password that could be nothing else, with a digit and a symbol: `tr0ub4dor&3`.
pub fn like_strong_password(value: &[u8]) -> bool {
    // `issue#48`, and what is escaped for a URL.
    static OTHER: Pattern = Pattern::new(r"^[\w/-]+#\d+$|%[23]");
    value.len() >= 8
        && value[0].is_ascii_alphanumeric()
        && value.iter().any(|byte| b"!#$%^&*".contains(byte))
        && value.iter().any(u8::is_ascii_digit)
        && like_password(value)
        && !OTHER.regex().is_match(value)
}

/// Three or more plain words, joined: `sk-ant-your-key-goes-here`.
pub fn like_phrase(value: &[u8]) -> bool {
    let parts = value.split(|byte| b"-_".contains(byte));
    parts.clone().count() > 3
        && parts
            .into_iter()
            .all(|part| part.len() <= 12 && part.iter().all(u8::is_ascii_lowercase))
}

/// `retry_count` or `DB_PASSWORD`.
pub fn like_identifier(value: &[u8]) -> bool {
    value.first().is_some_and(|byte| !byte.is_ascii_digit())
        && value
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        && !random(value)
}

/// `config.token`, `user?.password!` or `Token::Word`.
pub fn like_field_path(value: &[u8]) -> bool {
    let parts = value
        .split(|byte| b".:?!".contains(byte))
        .filter(|part| !part.is_empty());
    value.iter().any(|byte| b".:".contains(byte))
        && parts.clone().count() > 1
        && parts.into_iter().all(like_identifier)
}

/// The characters that a generator draws from.
pub fn like_alphabet(value: &[u8]) -> bool {
    value
        .windows(26)
        .any(|part| part.iter().copied().eq(b'a'..=b'z'))
}

/// `kim2@example.com`.
pub fn like_email(value: &[u8]) -> bool {
    static EMAIL: Pattern = Pattern::new(r"^[\w.+-]+@[a-z0-9.-]+\.[a-z]{2,}$");
    EMAIL.regex().is_match(value)
}

/// A file, a URL or a cloud resource.
pub fn like_location(value: &[u8]) -> bool {
    const STARTS: &[&str] = &["./", "../", "~/", "arn:", "C:\\", "file:", "projects/"];
    const ENDS: &[&str] = &[
        ".json", ".pem", ".key", ".txt", ".yaml", ".yml", ".go", ".pub",
    ];
    STARTS
        .iter()
        .any(|start| value.starts_with(start.as_bytes()))
        || ENDS.iter().any(|end| value.ends_with(end.as_bytes()))
        || value.windows(3).any(|bytes| bytes == b"://")
        || value.starts_with(b"/") && !random(value)
}
