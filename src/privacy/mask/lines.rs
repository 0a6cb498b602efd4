//! Lines as tools print them, behind line numbers, file names and diff marks.

use std::ops::Range;

use super::pattern::Pattern;

/// How many lines below its name a value can be.
pub const AHEAD: usize = 3;
/// How far a line is followed. The limit keeps the work for each name constant.
pub const MAX_LENGTH: usize = 256;

/// `     1→`, `cat -n`, `grep -n` with or without a file, then a diff mark, then the indentation.
static MARGIN: Pattern = Pattern::new(
    r"(?x) ^ [\ \t]*
      (?: \d{1,6} (?: \xE2\x86\x92 | \ ?[|:] | [\ \t-] )
        | \S*[./]\w+[:-]\d+[:-]
        | \S+[:-]\d+[:-][\ \t] )?
      [-+>]? [\ \t]*",
);

/// The rest of the line from `at`, without its line break, unless it is too long.
pub fn rest(text: &[u8], at: usize) -> Option<Range<usize>> {
    let ahead = &text[at..text.len().min(at + MAX_LENGTH)];
    let length = memchr::memchr(b'\n', ahead).unwrap_or(ahead.len());
    (length < MAX_LENGTH).then_some(at..at + length)
}

/// The line up to `at`, or its last part if it is long.
pub fn before(text: &[u8], at: usize) -> &[u8] {
    let behind = &text[at.saturating_sub(MAX_LENGTH)..at];
    &behind[memchr::memrchr(b'\n', behind).map_or(0, |found| found + 1)..]
}

/// Where the content of the line below `at` starts.
pub fn below(text: &[u8], at: usize) -> Option<usize> {
    let start = rest(text, at)?.end + 1;
    if start >= text.len() {
        return None;
    }
    MARGIN.end_from(&text[..text.len().min(start + MAX_LENGTH)], start)
}

/// Like [`below`], but past the empty line or code fence with which prose sets a value apart.
pub fn set_apart_below(text: &[u8], at: usize) -> Option<usize> {
    let mut start = below(text, at)?;
    for _ in 1..AHEAD {
        if let [b'\r' | b'\n', ..] | [b'`', b'`', b'`', ..] = text[start..] {
            start = below(text, start)?;
        }
    }
    Some(start)
}
