//! Shortens long text, after it was masked.

use std::ops::Range;

use serde_json::Value;

const CUT_NOTE: &str = "\n[… cut by argos …]\n";
const MARKER_START: &str = "[masked:";
const MAX_MARKER: usize = 64;
/// The most room that the markers from a removed middle get.
const MAX_MARKER_BYTES: usize = 2048;

/// Keeps the head and the tail of each string that is longer than `limit`.
pub fn cut(value: &mut Value, limit: usize) {
    match value {
        Value::String(text) if text.len() > limit => cut_text(text, limit),
        Value::Array(items) => items.iter_mut().for_each(|item| cut(item, limit)),
        Value::Object(entries) => entries.values_mut().for_each(|item| cut(item, limit)),
        _ => {}
    }
}

/// The markers of secrets in the middle stay, after the note, because `argos secrets` counts them.
fn cut_text(text: &mut String, limit: usize) {
    let room = limit - CUT_NOTE.len();
    let markers = markers(text);
    let overlap = |a: &Range<usize>, b: &Range<usize>| a.start < b.end && b.start < a.end;
    let mut removed = middle(text, room);
    let mut note = CUT_NOTE.to_owned();
    if markers.iter().any(|marker| overlap(marker, &removed)) {
        let marker_room = (room / 4).clamp(MAX_MARKER, MAX_MARKER_BYTES).min(room);
        removed = middle(text, room - marker_room);
        let mut lost = Vec::new();
        for marker in markers {
            if overlap(&marker, &removed) {
                removed = removed.start.min(marker.start)..removed.end.max(marker.end);
                lost.push(&text[marker]);
            }
        }
        note += &listed(&lost, marker_room);
    }
    text.replace_range(removed, &note);
}

/// What must go so that `kept` bytes are left.
fn middle(text: &str, kept: usize) -> Range<usize> {
    text.floor_char_boundary(kept / 2)..text.ceil_char_boundary(text.len() - kept / 2)
}

fn markers(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let marker = |start: usize| {
        let length = bytes[start..]
            .iter()
            .take(MAX_MARKER)
            .position(|&byte| byte == b']')?;
        Some(start..start + length + 1)
    };
    memchr::memmem::find_iter(bytes, MARKER_START)
        .filter_map(marker)
        .collect()
}

/// As many markers as fit, a line each. One of each kind goes first.
fn listed(markers: &[&str], room: usize) -> String {
    let mut kinds = foldhash::HashSet::default();
    let mut firsts = Vec::new();
    let mut repeats = Vec::new();
    for marker in markers {
        if kinds.insert(marker) {
            firsts.push(marker);
        } else {
            repeats.push(marker);
        }
    }
    let mut list = String::new();
    for marker in firsts.into_iter().chain(repeats) {
        if list.len() + marker.len() < room {
            list.extend([*marker, "\n"]);
        }
    }
    list
}

#[cfg(test)]
mod tests {
    use super::cut_text;

    #[test]
    fn a_marker_survives_once_wherever_it_stands() {
        for before in 0..600 {
            let mut text = format!(
                "{}[masked:jwt]{}",
                "é".repeat(before),
                "x".repeat(600 - before)
            );
            cut_text(&mut text, 256);
            assert_eq!(text.matches("[masked:jwt]").count(), 1, "{text}");
            assert_eq!(text.matches("[m").count(), 1, "{text}");
            assert!(text.len() <= 256);
        }
    }

    #[test]
    fn a_rare_kind_is_not_crowded_out() {
        let common = "[masked:jwt] ".repeat(500);
        let mut text = format!("{common}[masked:rare]{common}");
        cut_text(&mut text, 256);
        assert!(text.contains("[masked:rare]"), "{text}");
        assert!(text.len() <= 256);
    }
}
