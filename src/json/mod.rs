//! A JSON reader that borrows what a record type names and skips the rest at memory speed.
//!
//! Transcripts need three things that `serde_json` does not give: strings left escaped until
//! someone reads them, a field of an unexpected type read as absent instead of failing its line,
//! and lone surrogate escapes. A property test holds the two equal on ordinary input.

mod reader;
mod records;
mod string;
#[cfg(test)]
mod tests;
mod values;

pub use reader::{Malformed, Read, Reader};
pub use records::{Integrity, Record, are_whole_objects, for_each_record};
pub use string::{Str, escape_boundary, escape_into, unescape_into};
pub use values::{Entries, Raw, StrOr};

/// Reads one whole JSON value.
pub fn parse<'a, T: Read<'a>>(bytes: &'a [u8]) -> Option<T> {
    let mut reader = Reader::new(bytes);
    let mut value = T::default();
    if !T::starts_with(reader.peek().ok()?) {
        return None;
    }
    value.read(&mut reader).ok()?;
    reader.peek().is_err().then_some(value)
}

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Declares structs that are read from JSON objects, with keys in any order.
macro_rules! objects {
    ($($(#[$meta:meta])* struct $name:ident $(<$life:lifetime>)? {
        $($key:literal => $field:ident: $type:ty,)*
    })*) => {$(
        $(#[$meta])*
        #[derive(Default)]
        pub struct $name $(<$life>)? { $(pub $field: $type,)* }

        impl<'a> $crate::json::Read<'a> for $name $(<$life>)? {
            fn starts_with(byte: u8) -> bool {
                byte == b'{'
            }

            fn read(&mut self, reader: &mut $crate::json::Reader<'a>) -> Result<(), $crate::json::Malformed> {
                reader.object(|key, reader| match key.0 {
                    $(key if key == $key.as_bytes() => reader.value(&mut self.$field),)*
                    _ => reader.skip(),
                })
            }
        }
    )*};
}
pub(crate) use objects;
