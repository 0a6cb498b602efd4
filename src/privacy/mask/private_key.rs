//! Private keys in PEM, OpenSSH and PGP blocks: whole, without their end, or without their start.
//!
//! Tools put line numbers, file names and quotes between the lines, so a body is followed from one
//! run of base64 to the next. Code that only names a header has no such body.

use std::ops::Range;

use super::marker::Secret;
use super::pattern::Pattern;

pub const TRIGGER: &str = "PRIVATE KEY";

static HEADER: Pattern = Pattern::new(r"-{4,5} ?(?:BEGIN|END) [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-{4,5}");
static BASE64: Pattern = Pattern::new(r"[A-Za-z0-9+/=]{16,}");

/// The shortest run that counts as a line of a key which is cut off.
const MIN_LINE: usize = 40;
/// The most bytes between two lines of such a key.
const MAX_GAP: usize = 200;

pub fn secrets(text: &[u8]) -> Vec<Secret> {
    let headers: Vec<_> = HEADER
        .regex()
        .find_iter(text)
        .map(|header| header.range())
        .collect();
    let is_start =
        |header: &Range<usize>| text[header.clone()].windows(5).any(|word| word == b"BEGIN");
    let mut keys = Vec::new();
    let mut previous_end = 0;
    for (index, header) in headers.iter().enumerate() {
        if is_start(header) {
            let next = headers.get(index + 1);
            let body = header.end..next.map_or(text.len(), |next| next.start);
            match next {
                Some(next) if !is_start(next) && is_body(&text[body.clone()]) => {
                    keys.push(header.start..next.end);
                }
                _ => keys.extend(end_of_lines(text, body).map(|end| header.start..end)),
            }
        } else {
            let start = start_of_lines(text, previous_end..header.start);
            keys.extend(start.map(|start| start..header.end));
        }
        previous_end = header.end;
    }
    keys.into_iter()
        .map(|range| Secret {
            range,
            kind: "private-key",
        })
        .collect()
}

/// Whether a good part of the text between two headers is base64.
fn is_body(text: &[u8]) -> bool {
    let base64: usize = BASE64.regex().find_iter(text).map(|run| run.len()).sum();
    base64 * 4 > text.len()
}

fn lines(text: &[u8], within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let offset = within.start;
    let runs = BASE64
        .regex()
        .find_iter(&text[within])
        .filter(|run| run.len() >= MIN_LINE);
    runs.map(move |run| offset + run.start()..offset + run.end())
}

/// Where the lines that follow a `BEGIN` header end.
fn end_of_lines(text: &[u8], within: Range<usize>) -> Option<usize> {
    let mut end = within.start;
    for line in lines(text, within.clone()) {
        if line.start - end > MAX_GAP {
            break;
        }
        end = line.end;
    }
    (end > within.start).then_some(end)
}

/// Where the lines that lead up to an `END` header start.
fn start_of_lines(text: &[u8], within: Range<usize>) -> Option<usize> {
    let lines: Vec<_> = lines(text, within.clone()).collect();
    let mut start = within.end;
    for line in lines.iter().rev() {
        if start - line.end > MAX_GAP {
            break;
        }
        start = line.start;
    }
    (start < within.end).then_some(start)
}
