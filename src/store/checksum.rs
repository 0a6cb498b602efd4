//! A checksum on everything that a figure comes from. SQLite has none of its own.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The key of the row that holds the bytes. It is part of the checksum, so that bytes under a
/// damaged key do not count for another time or session.
pub type RowKey = [i64; 2];

fn checksum(bytes: &[u8], key: RowKey) -> [u8; 8] {
    let seed = xxh3_64(key.map(i64::to_le_bytes).as_flattened());
    xxh3_64_with_seed(bytes, seed).to_le_bytes()
}

/// The bytes with their checksum after them.
pub fn sealed(mut bytes: Vec<u8>, key: RowKey) -> Vec<u8> {
    bytes.extend(checksum(&bytes, key));
    bytes
}

/// The bytes without their checksum. `None` if they are damaged.
pub fn verified(sealed: &[u8], key: RowKey) -> Option<&[u8]> {
    let (bytes, expected) = sealed.split_last_chunk()?;
    (checksum(bytes, key) == *expected).then_some(bytes)
}
