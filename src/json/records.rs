//! Finds the whole records in a line, also next to other records and to damage.

use super::{Read, Reader};

pub trait Record<'a>: Read<'a> {
    /// Whether this is surely a record, rather than an object from inside a damaged one.
    fn is_top_level(&self) -> bool;
}

/// Whether `bytes` are one or more objects, with nothing left open.
pub fn are_whole_objects(bytes: &[u8]) -> bool {
    let bytes = super::without_bom(bytes).trim_ascii();
    let mut reader = Reader::new(bytes);
    while bytes.ends_with(b"}") && reader.peek() == Ok(b'{') && reader.skip().is_ok() {
        if reader.position() == bytes.len() {
            return true;
        }
    }
    false
}

/// Whether all of a line could be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Integrity {
    Whole,
    Damaged,
}

/// Calls `each` with every record in `line`, and its bytes.
pub fn for_each_record<'a, T: Record<'a>>(
    line: &'a [u8],
    mut each: impl FnMut(&T, &'a [u8]),
) -> Integrity {
    let mut rest = super::without_bom(line).trim_ascii();
    let mut damaged = false;
    // Trying every `{` of a deeply nested damaged line would take quadratic time.
    let mut allowance = 16 * line.len();
    while !rest.is_empty() {
        let mut reader = Reader::new(rest);
        let mut record = T::default();
        let whole = record.read(&mut reader).is_ok();
        let after = rest[reader.position()..].trim_ascii_start();
        let enclosed = matches!(after.first(), Some(b',' | b'}' | b']'));
        if whole && (!damaged || record.is_top_level() && !enclosed) {
            each(&record, &rest[..reader.position()]);
            rest = after;
            continue;
        }
        damaged = true;
        allowance = allowance.saturating_sub(reader.position());
        let candidates = if whole { after } else { &rest[1..] };
        match memchr::memchr(b'{', candidates) {
            Some(start) if allowance > 0 => rest = &candidates[start..],
            _ => break,
        }
    }
    if damaged {
        Integrity::Damaged
    } else {
        Integrity::Whole
    }
}
