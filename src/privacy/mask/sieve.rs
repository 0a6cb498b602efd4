//! Searches for many literals at once, at a cost that does not grow with their number.
//!
//! The vector search of `aho_corasick` slows down with each literal beyond a dozen or so. This
//! looks up a hash of a few bytes in a table, and compares literals only where that hits.

const SLOTS: usize = 1 << 16;
const GROUPS: usize = 1 << 10;
/// How many look-ups share one branch.
const BATCH: usize = 8;

struct Entry<T> {
    literal: &'static [u8],
    /// Where in the literal the hashed bytes are.
    offset: usize,
    label: T,
}

/// Literals with their labels. It hashes `WIDTH` bytes, four at most, at every `STEP`th place, so
/// a literal needs `STEP + WIDTH - 1` bytes not to slip through.
pub struct Sieve<T, const STEP: usize, const WIDTH: usize> {
    /// For each hash, whether a literal has it.
    slots: Box<[bool; SLOTS]>,
    /// The literals, by the low bits of their hashes.
    groups: Vec<Vec<Entry<T>>>,
}

/// Hashes the first `WIDTH` of four bytes.
fn slot<const WIDTH: usize>(bytes: [u8; 4]) -> usize {
    // Zeros at its low end shift the other bytes out.
    let multiplier = 0x9E37_79B1 << (8 * (4 - WIDTH));
    (u32::from_le_bytes(bytes).wrapping_mul(multiplier) >> (32 - SLOTS.ilog2())) as usize
}

/// Up to four bytes from `at`, padded.
fn four_bytes(text: &[u8], at: usize) -> [u8; 4] {
    match text[at..].first_chunk() {
        Some(bytes) => *bytes,
        None => std::array::from_fn(|index| text.get(at + index).copied().unwrap_or(0)),
    }
}

/// A rough measure of how often these bytes occur in code and prose.
fn commonness(bytes: &[u8]) -> usize {
    const RARE_TO_COMMON: &[u8] = b"kv-,)(wy.b_gfhmpudclrsnoiat e";
    let rank = |byte: &u8| RARE_TO_COMMON.iter().position(|known| known == byte);
    // The end of one word and the start of the next are rarer together than a part of either.
    let spans_words = bytes[1..bytes.len() - 1]
        .iter()
        .any(|byte| !byte.is_ascii_lowercase());
    let ranks: usize = bytes.iter().filter_map(rank).sum();
    if spans_words { ranks / 3 } else { ranks }
}

/// Most comparisons fail within a few bytes, sooner than a call of `memcmp` returns.
fn starts_with(text: &[u8], literal: &[u8]) -> bool {
    text.len() >= literal.len() && literal.iter().zip(text).all(|(left, right)| left == right)
}

impl<T: Copy, const STEP: usize, const WIDTH: usize> Sieve<T, STEP, WIDTH> {
    pub fn new(literals: impl IntoIterator<Item = (&'static str, T)>) -> Self {
        let mut slots = Box::new([false; SLOTS]);
        let mut groups: Vec<_> = (0..GROUPS).map(|_| Vec::new()).collect();
        for (literal, label) in literals {
            let literal = literal.as_bytes();
            assert!(
                literal.len() >= STEP + WIDTH - 1,
                "a literal is too short for the step"
            );
            for first in 0..STEP {
                // Any window in step with the first will do, so the rarest is taken.
                let offsets = (first..=literal.len() - WIDTH).step_by(STEP);
                let offset = offsets
                    .min_by_key(|&at| commonness(&literal[at..at + WIDTH]))
                    .unwrap_or(first);
                let slot = slot::<WIDTH>(four_bytes(literal, offset));
                slots[slot] = true;
                groups[slot % GROUPS].push(Entry {
                    literal,
                    offset,
                    label,
                });
            }
        }
        Sieve { slots, groups }
    }

    /// Calls `found` with the start and the label of each literal in the text.
    pub fn search(&self, text: &[u8], mut found: impl FnMut(usize, T)) {
        let mut at = 0;
        while let Some(block) = text.get(at..at + BATCH * STEP + 3) {
            let mut hits = 0u32;
            for index in (0..BATCH).rev() {
                let is_hit = self.slots[slot::<WIDTH>(four_bytes(block, index * STEP))];
                hits = hits * 2 + u32::from(is_hit);
            }
            while hits != 0 {
                self.compare(text, at + hits.trailing_zeros() as usize * STEP, &mut found);
                hits &= hits - 1;
            }
            at += BATCH * STEP;
        }
        for at in (at..text.len()).step_by(STEP) {
            if self.slots[slot::<WIDTH>(four_bytes(text, at))] {
                self.compare(text, at, &mut found);
            }
        }
    }

    /// Compares the literals that could have the bytes at `at`.
    #[inline(never)]
    fn compare(&self, text: &[u8], at: usize, found: &mut impl FnMut(usize, T)) {
        for entry in &self.groups[slot::<WIDTH>(four_bytes(text, at)) % GROUPS] {
            if let Some(start) = at.checked_sub(entry.offset)
                && starts_with(&text[start..], entry.literal)
            {
                found(start, entry.label);
            }
        }
    }
}
