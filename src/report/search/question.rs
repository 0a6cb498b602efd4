//! What a search asks for.

use anyhow::{Result, ensure};
use strum::VariantArray;

use crate::event::Kind;
use crate::store::TextPart;

const MAX_CHARACTERS: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Matching {
    /// Turns that hold the words and the quoted phrases, the best first.
    Words,
    /// Events that hold the whole text, the latest first.
    Phrase,
}

#[derive(Clone, Debug)]
pub struct Search {
    pub text: String,
    pub matching: Matching,
    /// Where to look. Empty for everywhere.
    pub parts: Vec<TextPart>,
}

impl Search {
    /// For these words, everywhere.
    pub fn words(text: &str) -> Search {
        Search {
            text: text.into(),
            matching: Matching::Words,
            parts: Vec::new(),
        }
    }

    /// Fails for a text that cannot be searched for.
    pub fn check(&self) -> Result<()> {
        let is_blank = |c: char| c.is_whitespace() || c == '"' && self.matching == Matching::Words;
        ensure!(
            !self.text.chars().all(is_blank),
            "there is nothing to search for. Give a word or a phrase"
        );
        ensure!(
            self.text.chars().count() <= MAX_CHARACTERS,
            "the search is too long. Give at most {MAX_CHARACTERS} characters"
        );
        Ok(())
    }

    pub(super) fn looks_in(&self, part: TextPart) -> bool {
        if self.parts.is_empty() {
            // A list of events would have a title beside the prompt that it repeats.
            return part != TextPart::Title || self.matching == Matching::Words;
        }
        self.parts.contains(&part)
    }

    /// The kinds of event that it looks in.
    pub(super) fn kinds(&self) -> Vec<Kind> {
        let parts = TextPart::VARIANTS
            .iter()
            .filter(|&&part| self.looks_in(part));
        parts.map(|part| part.kind()).collect()
    }
}
