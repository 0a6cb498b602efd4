//! Searches the long words of a text for providers' tokens.

use std::sync::LazyLock;

use super::shapes::SHAPES;
use crate::privacy::mask::marker::Secret;
use crate::privacy::mask::pattern::Pattern;
use crate::privacy::mask::sieve::Sieve;
use crate::privacy::mask::{long_words, looks};

/// The triggers of all shapes, each with the index of its shape.
static TRIGGERS: LazyLock<Sieve<usize, 1, 3>> = LazyLock::new(|| {
    let mut triggers = Vec::new();
    for (index, shape) in SHAPES.iter().enumerate() {
        triggers.extend(shape.triggers.iter().map(|&trigger| (trigger, index)));
    }
    Sieve::new(triggers)
});

/// The indexes of the shapes whose triggers are in a stretch.
fn triggered(stretch: &[u8]) -> Vec<usize> {
    let mut shapes = Vec::new();
    TRIGGERS.search(stretch, |_, shape| {
        if !shapes.contains(&shape) {
            shapes.push(shape);
        }
    });
    shapes
}

/// Everything with a token's shape, even in the middle of a word. The text may be escaped.
pub fn candidates(text: &[u8]) -> Vec<Secret> {
    let mut candidates = Vec::new();
    for stretch in long_words::find(text) {
        let start = stretch.start;
        let stretch = &text[stretch];
        for index in triggered(stretch) {
            let shape = &SHAPES[index];
            for found in shape.pattern.regex().find_iter(stretch) {
                let range = start + found.start()..start + found.end();
                candidates.push(Secret {
                    range,
                    kind: shape.kind,
                });
            }
        }
    }
    candidates
}

/// The tokens in plain text.
pub fn secrets(text: &[u8]) -> Vec<Secret> {
    let mut secrets = candidates(text);
    secrets.retain(|secret| {
        starts_word(text, secret.range.start) && !looks::like_phrase(&text[secret.range.clone()])
    });
    secrets
}

/// A word also starts right after a written-out `\n`, a `%20` or a colour code.
fn starts_word(text: &[u8], at: usize) -> bool {
    static SEPARATOR: Pattern =
        Pattern::new(r"(?:\\[nrt]|\\u[[:xdigit:]]{4}|%[[:xdigit:]]{2}|\[[0-9;]*[mK])$");
    let before = &text[at.saturating_sub(24)..at];
    !before.last().is_some_and(u8::is_ascii_alphanumeric) || SEPARATOR.regex().is_match(before)
}
