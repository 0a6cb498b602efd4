//! Finds the few places where a provider's token can be: around 20 letters, digits, `_`, `-` or `~`
//! in a row. Unlike a search for prefixes, this costs the same however many providers there are.

use std::ops::Range;

use wide::i8x32;

const CHUNK: usize = 32;

/// Whether a byte can be part of some provider's token.
fn is_token_byte(byte: &u8) -> bool {
    // A table, because branches on the kind of each byte are mispredicted.
    const TABLE: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0u8;
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric()
                || matches!(byte, b'_' | b'-' | b'.' | b'+' | b'/' | b'=' | b'~' | b':');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(*byte)]
}

/// One bit for each byte that is a letter, a digit, `_`, `-` or `~`.
fn word_bits(chunk: [u8; CHUNK]) -> u32 {
    let bytes = i8x32::from(chunk.map(u8::cast_signed));
    let splat = |byte: u8| i8x32::splat(byte.cast_signed());
    // Moves the range to the top of the signed bytes, where one comparison finds it.
    let is_within = |bytes: i8x32, first: u8, last: u8| {
        (bytes + splat(0x7F - last)).simd_gt(splat(0x7F - last + first - 1))
    };
    let letters = is_within(bytes | splat(0x20), b'a', b'z');
    let digits = is_within(bytes, b'0', b'9');
    let joiners =
        bytes.simd_eq(splat(b'_')) | bytes.simd_eq(splat(b'-')) | bytes.simd_eq(splat(b'~'));
    (letters | digits | joiners).to_bitmask()
}

fn padded(rest: &[u8]) -> [u8; CHUNK] {
    let mut chunk = [0; CHUNK];
    chunk[..rest.len()].copy_from_slice(rest);
    chunk
}

/// The last byte of the first long word's first 20.
fn next_long_word(text: &[u8]) -> Option<usize> {
    let (chunks, rest) = text.as_chunks::<CHUNK>();
    let mut previous = 0;
    for (index, &chunk) in chunks.iter().enumerate() {
        let current = word_bits(chunk);
        if let Some(end) = first_end(previous, current) {
            return Some(index * CHUNK + end);
        }
        previous = current;
    }
    let end = first_end(previous, word_bits(padded(rest)))?;
    Some(chunks.len() * CHUNK + end)
}

/// The first of a chunk's bits that ends a run of 20, which may start in the previous chunk.
fn first_end(previous: u32, current: u32) -> Option<usize> {
    // Each step lengthens the run that a set bit ends: to 2, 4, 8, 16 and 20.
    let mut ends = u64::from(current) << CHUNK | u64::from(previous);
    for shift in [1, 2, 4, 8, 4] {
        ends &= ends << shift;
    }
    ends >>= CHUNK;
    (ends != 0).then(|| ends.trailing_zeros() as usize)
}

/// Each stretch of token bytes that holds a long word.
pub fn find(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let at = from + next_long_word(&text[from..])?;
        let before = text[from..at]
            .iter()
            .rev()
            .take_while(|byte| is_token_byte(byte))
            .count();
        let after = text[at..]
            .iter()
            .take_while(|byte| is_token_byte(byte))
            .count();
        from = at + after;
        Some(at - before..from)
    })
}
