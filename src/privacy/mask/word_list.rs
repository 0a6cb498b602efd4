//! Lists of words that are written as one string.

use std::sync::OnceLock;

/// Lower-case words, separated by spaces.
pub struct WordList {
    source: &'static str,
    /// The words of each length.
    words: OnceLock<Vec<Vec<&'static str>>>,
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
        let by_length = self.words.get_or_init(|| by_length(self.source));
        let words = by_length.get(word.len()).map_or(&[][..], Vec::as_slice);
        words
            .iter()
            .any(|listed| listed.as_bytes().eq_ignore_ascii_case(word))
    }
}

fn by_length(source: &str) -> Vec<Vec<&str>> {
    let mut groups = Vec::new();
    for word in source.split(' ') {
        if groups.len() <= word.len() {
            groups.resize(word.len() + 1, Vec::new());
        }
        groups[word.len()].push(word);
    }
    groups
}
