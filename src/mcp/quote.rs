//! Transcript text as data. Anyone may have written it, also to give a model orders.

use std::fmt::Write;

use crate::present::format::{one_line, without_colours};

const NAME_BYTES: usize = 100;
const BRIEF_BYTES: usize = 160;

/// A JSON string on one line, so the text can neither end its quote nor pass for a row. `</` is
/// escaped too, since agents wrap an answer in tags.
pub fn quoted(text: &str) -> String {
    let json = serde_json::Value::from(without_colours(text)).to_string();
    let mut quote = String::new();
    for character in json.replace("</", r"<\/").chars() {
        if is_invisible(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(quote, "\\u{unit:04x}");
            }
        } else {
            quote.push(character);
        }
    }
    quote
}

/// The start of a title or a prompt, quoted.
pub fn brief(text: &str) -> String {
    quoted(&clipped(&one_line(text), BRIEF_BYTES))
}

/// An id, a branch or the like. It is quoted unless it is one plain word.
pub fn name(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:".contains(c);
    if (1..=NAME_BYTES).contains(&text.len()) && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        quoted(&clipped(text, NAME_BYTES))
    }
}

/// At most so many bytes, and `…` where there were more.
pub fn clipped(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(bytes)])
    }
}

/// Controls, line separators, marks of direction, and the tag characters that hide text from people.
fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}'
        )
}
