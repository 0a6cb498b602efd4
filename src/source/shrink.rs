//! Shrinks a JSON line of any length as it streams past, and keeps its structure.
//!
//! The small fields that say what happened survive wherever they stand in the line.

/// Kept at each end of a long string. It exceeds what the store keeps of any text, so that a secret
/// is never split by this cut and then stored.
const STRING_EDGE: usize = crate::event::MAX_TEXT_LIMIT;
/// Past this much output, long strings go whole and arrays lose their further items.
const BUDGET: usize = 6 << 20;
const SHORT_STRING: usize = 4096;
const HARD_LIMIT: usize = 2 * BUDGET;
const MAX_TRACKED_DEPTH: usize = 256;
/// It has no escapes, because the string may itself hold JSON.
const NOTE: &[u8] = b" [cut by argos] ";

#[derive(Default)]
pub struct Shrinker {
    out: Vec<u8>,
    /// Where the open string's content starts in `out`.
    string: Option<usize>,
    after_backslash: bool,
    depth: usize,
    brackets: Vec<u8>,
    /// The depth of the container whose remaining items are being dropped.
    dropping: Option<usize>,
}

impl Shrinker {
    pub fn push(&mut self, mut bytes: &[u8]) {
        while let Some((&byte, rest)) = bytes.split_first() {
            bytes = match self.string {
                Some(start) => self.in_string(start, bytes),
                None => {
                    self.structure(byte);
                    rest
                }
            };
        }
    }

    pub fn is_balanced(&self) -> bool {
        self.depth == 0 && self.string.is_none() && self.out.trim_ascii_end().ends_with(b"}")
    }

    pub fn finish(self) -> Vec<u8> {
        self.out
    }

    fn structure(&mut self, byte: u8) {
        match byte {
            // A crash can leave a long run of NULs in front of a whole record.
            0 | b' ' if self.out.last() == Some(&byte) => return,
            b'{' | b'[' => {
                self.depth += 1;
                if self.depth <= MAX_TRACKED_DEPTH {
                    self.brackets.push(byte);
                } else {
                    self.dropping.get_or_insert(self.depth - 1);
                }
            }
            b'}' | b']' => {
                if self.dropping == Some(self.depth) {
                    self.dropping = None;
                }
                self.depth = self.depth.saturating_sub(1);
                self.brackets.truncate(self.depth);
            }
            b',' if self.out.len() > BUDGET && self.brackets.last() == Some(&b'[') => {
                self.dropping.get_or_insert(self.depth);
            }
            _ => {}
        }
        self.keep(&[byte]);
        if byte == b'"' {
            self.string = Some(self.out.len());
        }
    }

    fn in_string<'a>(&mut self, start: usize, bytes: &'a [u8]) -> &'a [u8] {
        let bytes_now = &bytes[..bytes.len().min(STRING_EDGE)];
        let mut end = None;
        let mut escaped = self.after_backslash.then_some(0);
        for at in memchr::memchr2_iter(b'"', b'\\', bytes_now) {
            if escaped == Some(at) {
                continue;
            }
            if bytes_now[at] == b'"' {
                end = Some(at);
                break;
            }
            escaped = Some(at + 1);
        }
        self.after_backslash = end.is_none() && escaped == Some(bytes_now.len());
        self.keep(&bytes_now[..end.unwrap_or(bytes_now.len())]);
        if self.out.len() - start > 4 * STRING_EDGE {
            self.cut_middle(start);
        }
        let Some(end) = end else {
            return &bytes[bytes_now.len()..];
        };
        if start > BUDGET && self.out.len() - start > SHORT_STRING {
            self.out.truncate(start);
            self.keep(NOTE);
        }
        self.string = None;
        self.keep(b"\"");
        &bytes[end + 1..]
    }

    fn cut_middle(&mut self, start: usize) {
        let head_end = self.cut_point(start, start + STRING_EDGE);
        let tail_start = self.cut_point(start, self.out.len() - STRING_EDGE);
        self.out.splice(head_end..tail_start, NOTE.iter().copied());
    }

    /// A place near `at` that is inside no escape, of this string or of JSON inside it.
    fn cut_point(&self, start: usize, at: usize) -> usize {
        let at = (at - 4096..=at)
            .rfind(|&at| !self.out[at - 8..at].contains(&b'\\'))
            .unwrap_or(at);
        start + crate::json::escape_boundary(&self.out[start..], at - start)
    }

    fn keep(&mut self, bytes: &[u8]) {
        if self.dropping.is_none() && self.out.len() < HARD_LIMIT {
            self.out.extend_from_slice(bytes);
        }
    }
}
