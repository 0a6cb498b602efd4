//! Searches for many literals at once, at a cost that does not grow with their number.
//!
//! The vector search of `aho_corasick` slows down with each literal beyond a dozen or so. This
//! looks up a hash of a few bytes in a table, and compares literals only where that hits.

const SLOTS: usize = 1 << 15;

struct Entry<T> {
    literal: &'static [u8],
    /// Where in the literal the hashed bytes are.
    offset: usize,
    label: T,
}

/// Literals with their labels. It hashes `WIDTH` bytes, four at most, at every `STEP`th place, so
/// a literal needs `STEP + WIDTH - 1` bytes not to slip through.
pub struct Sieve<T, const STEP: usize, const WIDTH: usize> {
    /// For each hash, an index into `groups`. The group at 0 is empty.
    slots: Box<[u8; SLOTS]>,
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

/// Most comparisons fail within a few bytes, sooner than a call of `memcmp` returns.
fn starts_with(text: &[u8], literal: &[u8]) -> bool {
    text.len() >= literal.len() && literal.iter().zip(text).all(|(left, right)| left == right)
}

impl<T: Copy, const STEP: usize, const WIDTH: usize> Sieve<T, STEP, WIDTH> {
    pub fn new(literals: impl IntoIterator<Item = (&'static str, T)>) -> Self {
        let mut slots = Box::new([0; SLOTS]);
        let mut groups = vec![Vec::new()];
        for (literal, label) in literals {
            let literal = literal.as_bytes();
            assert!(
                literal.len() >= STEP + WIDTH - 1,
                "a literal is too short for the step"
            );
            for offset in 0..STEP {
                let group = &mut slots[slot::<WIDTH>(four_bytes(literal, offset))];
                if *group == 0 {
                    *group = u8::try_from(groups.len()).expect("the literals are few");
                    groups.push(Vec::new());
                }
                groups[usize::from(*group)].push(Entry {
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
        let mut compare = |at: usize, group: u8| {
            for entry in &self.groups[usize::from(group)] {
                if let Some(start) = at.checked_sub(entry.offset)
                    && starts_with(&text[start..], entry.literal)
                {
                    found(start, entry.label);
                }
            }
        };
        // Eight look-ups share one branch.
        let mut at = 0;
        while let Some(block) = text.get(at..at + 8 * STEP + 3) {
            let groups: [u8; 8] = std::array::from_fn(|index| {
                self.slots[slot::<WIDTH>(four_bytes(block, index * STEP))]
            });
            let mut hits = u64::from_le_bytes(groups);
            while hits != 0 {
                let index = hits.trailing_zeros() as usize / 8;
                compare(at + index * STEP, (hits >> (8 * index)) as u8);
                hits &= !(0xFF << (8 * index));
            }
            at += 8 * STEP;
        }
        for at in (at..text.len()).step_by(STEP) {
            compare(at, self.slots[slot::<WIDTH>(four_bytes(text, at))]);
        }
    }
}
