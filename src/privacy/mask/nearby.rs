//! Finds a secret that no known syntax ties to its name, but that stands close to it: anywhere on
//! the name's line, or alone on the next. Such a value must look unmistakably like a secret.

use std::ops::Range;

use super::links::ID_LABEL;
use super::names::Name;
use super::pattern::Pattern;
use super::strength::Strength;
use super::{lines, looks, verdict};

static WORD: Pattern = Pattern::new(r#"[^\s"'`,;:()\[\]{}<>|\\=\x80-\xFF]+=*"#);

/// The secrets close to `name`. A long line is left alone, since much of it is unrelated.
pub fn secrets(text: &[u8], name: &Name) -> Vec<Range<usize>> {
    let before = lines::before(text, name.range.start);
    let Some(after) = lines::rest(text, name.range.end) else {
        return Vec::new();
    };
    if name.strength.is_weak() && !is_spoken_of(name, before) || before.len() == lines::MAX_LENGTH {
        return Vec::new();
    }
    let start = name.range.start - before.len();
    let mut secrets = in_line(&text[start..after.end], name);
    for secret in &mut secrets {
        *secret = start + secret.start..start + secret.end;
    }
    secrets.extend(printed_below(text, name));
    secrets
}

/// "This key" is a secret far more often than a `key` in code.
fn is_spoken_of(name: &Name, before: &[u8]) -> bool {
    const DETERMINERS: &[&str] = &["this ", "the ", "my ", "new ", "our "];
    DETERMINERS
        .iter()
        .any(|word| before.ends_with(word.as_bytes()) || name.text.starts_with(word.as_bytes()))
}

fn in_line(line: &[u8], name: &Name) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    // Both keys and strong passwords have one, and most lines of code have none.
    if !line.iter().any(u8::is_ascii_digit) {
        return secrets;
    }
    for found in WORD.regex().find_iter(line) {
        let word = found.as_bytes();
        let word = word.strip_suffix(b".").unwrap_or(word);
        let is_quoted = matches!(line[..found.start()], [.., b'"' | b'\'' | b'`']);
        let is_password = name.strength == Strength::Password
            && (looks::like_strong_password(word) || is_quoted && is_name_and_number(word));
        if (is_password || is_key(word))
            && verdict::may_be_secret(word)
            && !ID_LABEL.regex().is_match(&line[..found.start()])
        {
            secrets.push(found.start()..found.start() + word.len());
        }
    }
    secrets
}

/// What a command such as `echo $API_KEY` printed.
fn printed_below(text: &[u8], name: &Name) -> Option<Range<usize>> {
    let line = lines::rest(text, lines::set_apart_below(text, name.range.end)?)?;
    let word = text[line.clone()].trim_ascii_end();
    let is_one_word = word
        .iter()
        .all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-".contains(byte));
    let is_secret = is_one_word
        && verdict::is_generated(word)
        && !looks::like_id(word)
        && !looks::like_entry_key(word);
    (is_secret && verdict::may_be_secret(word)).then_some(line.start..line.start + word.len())
}

/// Long and random in both cases, which hashes and UUIDs are not. An id such as `req_…` says what
/// it is in a prefix, and so does a path.
fn is_key(word: &[u8]) -> bool {
    let first_part = word
        .split(|byte| b"_-/.".contains(byte))
        .next()
        .unwrap_or(word);
    word.len() >= 20
        && first_part.len() >= 10
        && word
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-.~".contains(byte))
        && looks::mixed_case(first_part)
        && !looks::like_alphabet(word)
        && looks::random(&word[..20])
        && verdict::is_generated(word)
}

/// `Summer2031` or `Otter_4471`.
fn is_name_and_number(word: &[u8]) -> bool {
    static SHAPE: Pattern = Pattern::new(r"^[A-Z][a-z]{3,}[_@.]?\d{3,}$");
    SHAPE.regex().is_match(word) && verdict::is_chosen(word)
}
