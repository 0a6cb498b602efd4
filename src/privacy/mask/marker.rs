//! The `[masked:kind]` that stands where a secret was.

use std::ops::Range;

pub const OPENING: &str = "[masked:";
/// The kind of a secret that is known only by its name.
pub const NAMED: &str = "secret";

/// Where a secret is, and what to rotate.
pub struct Secret {
    pub range: Range<usize>,
    pub kind: &'static str,
}

pub fn of(kind: &str) -> String {
    format!("{OPENING}{kind}]")
}

/// The markers in a text, in order.
fn find(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let is_kind_byte = |byte: &&u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    memchr::memmem::find_iter(text, OPENING).filter_map(move |start| {
        let kind = start + OPENING.len();
        let end = kind + text[kind..].iter().take_while(is_kind_byte).count();
        (end > kind && text.get(end) == Some(&b']')).then_some(start..end + 1)
    })
}

/// The parts of a text before, between and after its markers.
pub fn gaps(text: &[u8]) -> Vec<Range<usize>> {
    let mut gaps = Vec::new();
    let mut start = 0;
    for marker in find(text) {
        gaps.push(start..marker.start);
        start = marker.end;
    }
    gaps.push(start..text.len());
    gaps
}

/// Drops the secrets that overlap a marker: they were masked before.
pub fn drop_overlapping(text: &[u8], secrets: &mut Vec<Secret>) {
    if secrets.is_empty() {
        return;
    }
    let markers: Vec<_> = find(text).collect();
    secrets.retain(|secret| {
        let next = markers.partition_point(|marker| marker.end <= secret.range.start);
        markers
            .get(next)
            .is_none_or(|marker| marker.start >= secret.range.end)
    });
}

/// Replaces secrets by markers. Those that overlap become one, of the first and most telling kind.
pub fn replace(text: &str, mut secrets: Vec<Secret>) -> String {
    secrets.sort_by_key(|secret| (secret.range.start, secret.kind == NAMED));
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for Secret { range, kind } in secrets {
        let start = text.floor_char_boundary(range.start);
        if start >= copied {
            masked.extend([&text[copied..start], OPENING, kind, "]"]);
        }
        copied = copied.max(text.ceil_char_boundary(range.end));
    }
    masked.push_str(&text[copied..]);
    masked
}
