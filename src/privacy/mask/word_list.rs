//! Lists of words that are written as one string.

use std::sync::OnceLock;

/// Lower-case words, separated by spaces.
pub struct WordList {
    source: &'static str,
    words: OnceLock<Vec<&'static str>>,
}

impl WordList {
    pub const fn new(source: &'static str) -> WordList {
        WordList {
            source,
            words: OnceLock::new(),
        }
    }

    /// Whether it has the word, in any case.
    pub fn has(&self, word: &[u8]) -> bool {
        let words = self.words.get_or_init(|| self.source.split(' ').collect());
        words
            .iter()
            .any(|listed| listed.as_bytes().eq_ignore_ascii_case(word))
    }
}
