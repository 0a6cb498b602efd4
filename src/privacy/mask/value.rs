//! Reads a value: where it ends, and whether it is code instead.

use std::ops::Range;

use super::names::Name;
use super::verdict::{self, Syntax};
use super::{lines, looks, phrase};

/// What ends a value.
#[derive(Clone, Copy)]
enum Ending<'a> {
    /// The quote that opened it, with its backslashes if it is JSON inside JSON.
    Quote(&'a [u8]),
    /// White space, a quote, or one of these bytes.
    Word(&'static [u8]),
    /// The `<` of a closing tag.
    Tag,
}

impl Ending<'_> {
    fn length(self, text: &[u8]) -> usize {
        let end = (0..text.len()).find(|&at| match self {
            _ if text[at] == b'\n' => true,
            Ending::Quote(quote) => {
                text[at..].starts_with(quote) && (quote.len() > 1 || !text[..at].ends_with(b"\\"))
            }
            Ending::Tag => text[at] == b'<',
            Ending::Word(stops) => {
                text[at] <= b' '
                    || matches!(text[at], b'"' | b'\'' | b'`' | b'\\')
                    || stops.contains(&text[at])
                    || starts_next_setting(&text[at..])
            }
        });
        end.unwrap_or(text.len())
    }
}

/// `;Encrypt=` in a connection string, or `&page=` in a URL.
fn starts_next_setting(text: &[u8]) -> bool {
    let [b';' | b'&' | b',', rest @ ..] = text else {
        return false;
    };
    let is_name_byte = |byte: &&u8| byte.is_ascii_alphabetic() || b"_-. ".contains(byte);
    let length = rest.iter().take(32).take_while(is_name_byte).count();
    length > 0 && rest.get(length) == Some(&b'=')
}

/// The start of the text from `at`. A value is judged by this much, so that one long word with
/// many names in it is not read again for each of them.
fn head(text: &[u8], at: usize) -> &[u8] {
    &text[at..text.len().min(at + lines::MAX_LENGTH)]
}

/// The range of a secret that was judged by its first `length` bytes.
fn whole(text: &[u8], start: usize, length: usize, ending: Ending) -> Range<usize> {
    if length + 8 < lines::MAX_LENGTH {
        return start..start + length;
    }
    start..start + ending.length(&text[start..]).max(length)
}

/// The secret at `at`, quoted or not. `syntax` is what it has without quotes.
pub fn secret(text: &[u8], at: usize, name: &Name, syntax: Syntax) -> Option<Range<usize>> {
    let ahead = head(text, at);
    // `b"…"` and its like.
    let prefix = usize::from(matches!(
        ahead,
        [b'b' | b'r' | b'u' | b'N' | b'@', b'"' | b'\'', ..]
    ));
    let backslashes = ahead[prefix..]
        .iter()
        .take_while(|&&byte| byte == b'\\')
        .count();
    let opening = &ahead[prefix..];
    match opening.get(backslashes)? {
        b'"' | b'\'' | b'`' => {
            let is_triple = opening.starts_with(b"\"\"\"") || opening.starts_with(b"'''");
            let quote = &opening[..if is_triple { 3 } else { backslashes + 1 }];
            let syntax = if syntax == Syntax::Loose {
                syntax
            } else {
                Syntax::Literal
            };
            quoted(text, at + prefix + quote.len(), quote, name, syntax)
        }
        // ODBC quotes with braces, but so do templates.
        b'{' if backslashes == 0 && text[..at].ends_with(b"=") => {
            quoted(text, at + 1, b"}", name, Syntax::Loose)
        }
        _ => unquoted(text, at, name, syntax),
    }
}

fn quoted(
    text: &[u8],
    start: usize,
    quote: &[u8],
    name: &Name,
    syntax: Syntax,
) -> Option<Range<usize>> {
    let ending = Ending::Quote(quote);
    let ahead = head(text, start);
    let value = &ahead[..ending.length(ahead)];
    // In `print("Token:", token, "…")` the first quote closes a string.
    let closes_string = matches!(
        value,
        [b' ' | b')' | b',' | b';' | b'\\', ..] | [b'+' | b'.', b' ' | b'$', ..]
    );
    let is_open = value.len() < lines::MAX_LENGTH && !ahead[value.len()..].starts_with(quote);
    let syntax = if is_open { Syntax::Loose } else { syntax };
    let is_secret = !closes_string && verdict::is_secret(name, syntax, value);
    is_secret.then(|| whole(text, start, value.len(), ending))
}

/// The secret between `<name>` and its closing tag.
pub fn element(text: &[u8], start: usize, name: &Name) -> Option<Range<usize>> {
    let ahead = head(text, start);
    let value = &ahead[..Ending::Tag.length(ahead)];
    let is_closed = value.len() == lines::MAX_LENGTH || ahead[value.len()..].starts_with(b"</");
    let is_secret = is_closed && verdict::is_secret(name, Syntax::Literal, value);
    is_secret.then(|| whole(text, start, value.len(), Ending::Tag))
}

/// The rest of the line, if that is a password with spaces in it.
pub fn passphrase(text: &[u8], at: usize) -> Option<Range<usize>> {
    let line = text[lines::rest(text, at)?].trim_ascii_end();
    phrase::is_passphrase(line).then_some(at..at + line.len())
}

fn unquoted(text: &[u8], start: usize, name: &Name, syntax: Syntax) -> Option<Range<usize>> {
    let is_in_url = matches!(text[..name.range.start].last(), Some(b'?' | b'&'));
    let ending = Ending::Word(if is_in_url { b"&<>)" } else { b"" });
    let ahead = head(text, start);
    let word = &ahead[..ending.length(ahead)];
    let value = without_trailing_punctuation(word, syntax);
    if value.is_empty() || is_code(value) {
        return None;
    }
    let next = ahead[value.len()..].iter().find(|&&byte| byte != b' ');
    let ends_line = next.is_none_or(|byte| b"\r\n#\"'\\\x1b".contains(byte));
    let syntax = if syntax == Syntax::Line && !ends_line {
        Syntax::Loose
    } else {
        syntax
    };
    verdict::is_secret(name, syntax, value).then(|| whole(text, start, value.len(), ending))
}

/// Drops what closes the code or the sentence around a value.
fn without_trailing_punctuation(mut word: &[u8], syntax: Syntax) -> &[u8] {
    let has_brackets = word.iter().any(|byte| b"([{".contains(byte));
    while let [rest @ .., last] = word {
        let is_outside = match last {
            b',' | b';' => true,
            b')' | b']' | b'}' => !has_brackets,
            b':' => true,
            b'.' | b'?' | b'*' => syntax == Syntax::Loose && !word.ends_with(b"..."),
            _ => false,
        };
        if !is_outside {
            break;
        }
        word = rest;
    }
    word
}

/// A call, an index, a type, a pointer or the next option.
fn is_code(value: &[u8]) -> bool {
    if value.starts_with(b"--")
        || matches!(value[0], b'(' | b'[' | b'{' | b'<' | b'|' | b'>' | b'=')
    {
        return true;
    }
    let unsigned = if b"&*!:@$".contains(&value[0]) {
        &value[1..]
    } else {
        value
    };
    let Some(bracket) = unsigned.iter().position(|byte| b"([{<".contains(byte)) else {
        let is_variable =
            looks::like_identifier(unsigned) && !unsigned.iter().any(u8::is_ascii_digit);
        return unsigned.len() < value.len() && (is_variable || looks::like_field_path(unsigned))
            || value.windows(2).any(|bytes| bytes == b"->");
    };
    let (callee, arguments) = unsigned.split_at(bracket);
    let callee = callee.strip_suffix(b"!").unwrap_or(callee);
    let is_named = callee
        .iter()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_.:?->".contains(byte));
    // `Xk9(mQ2vL7pw)` is no call: code has words on one side of the bracket at least.
    let has_word = looks::words(callee).any(|word| word.len() >= 3) && !looks::random(callee);
    is_named && (has_word || !arguments.iter().any(u8::is_ascii_digit))
}
