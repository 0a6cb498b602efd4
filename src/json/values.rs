//! How each basic type is read.

use serde_json::Value;

use super::{Malformed, Read, Reader, Str};

/// Deeper values are replaced by a note: the code that walks a [`Value`] recurses.
const MAX_DEPTH: usize = 64;

/// Implements [`Read`] from a pattern for the first byte and an expression for the value.
macro_rules! read_as {
    ($($type:ty: $first:pat => |$reader:ident| $value:expr;)*) => {$(
        impl<'a> Read<'a> for $type {
            #[inline(always)]
            fn starts_with(byte: u8) -> bool {
                matches!(byte, $first)
            }

            #[inline(always)]
            fn read(&mut self, $reader: &mut Reader<'a>) -> Result<(), Malformed> {
                *self = $value;
                Ok(())
            }
        }
    )*};
}

read_as! {
    Str<'a>: b'"' => |reader| reader.string()?;
    Raw<'a>: 1.. => |reader| Raw(reader.raw()?);
    bool: b't' | b'f' => |reader| reader.scalar()? == b"true";
    u64: b'0'..=b'9' => |reader| count(reader.scalar()?)?;
    i64: b'-' | b'0'..=b'9' => |reader| float(reader.scalar()?)? as i64;
    f64: b'-' | b'0'..=b'9' => |reader| float(reader.scalar()?)?;
    Value: 1.. => |reader| tree(reader, 0)?;
}

/// Capped far above any real count, so that sums of damaged counts cannot overflow.
#[inline(always)]
fn count(digits: &[u8]) -> Result<u64, Malformed> {
    if digits.len() <= 12 && digits.iter().all(u8::is_ascii_digit) {
        return Ok(digits
            .iter()
            .fold(0, |number, digit| number * 10 + u64::from(digit - b'0')));
    }
    Ok(float(digits)?.min(1e13) as u64)
}

fn float(digits: &[u8]) -> Result<f64, Malformed> {
    str::from_utf8(digits)
        .ok()
        .and_then(|text| text.parse().ok())
        .ok_or(Malformed)
}

fn tree(reader: &mut Reader, depth: usize) -> Result<Value, Malformed> {
    Ok(match reader.peek()? {
        b'"' => reader.string()?.text().into(),
        b'{' | b'[' if depth == MAX_DEPTH => {
            reader.skip().map(|()| "[nested too deeply]".into())?
        }
        b'{' => {
            let mut map = serde_json::Map::new();
            reader.object(|key, reader| {
                map.insert(key.text().into(), tree(reader, depth + 1)?);
                Ok(())
            })?;
            map.into()
        }
        b'[' => {
            let mut items = Vec::new();
            reader.array(|reader| {
                items.push(tree(reader, depth + 1)?);
                Ok(())
            })?;
            items.into()
        }
        _ => serde_json::from_slice(reader.scalar()?).unwrap_or(Value::Null),
    })
}

/// Any value, unread. It is empty when absent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Raw<'a>(pub &'a [u8]);

impl<'a> Raw<'a> {
    pub fn parse<T: Read<'a>>(self) -> T {
        super::parse(self.0).unwrap_or_default()
    }

    pub fn is_null(self) -> bool {
        matches!(self.0, b"" | b"null")
    }
}

impl<'a, T: Read<'a>> Read<'a> for Option<T> {
    fn starts_with(byte: u8) -> bool {
        T::starts_with(byte)
    }

    fn read(&mut self, reader: &mut Reader<'a>) -> Result<(), Malformed> {
        self.insert(T::default()).read(reader)
    }
}

impl<'a, T: Read<'a>> Read<'a> for Box<T> {
    fn starts_with(byte: u8) -> bool {
        T::starts_with(byte)
    }

    fn read(&mut self, reader: &mut Reader<'a>) -> Result<(), Malformed> {
        T::read(self, reader)
    }
}

/// Bounds the memory that a line of millions of tiny items can take.
const MAX_ITEMS: usize = 50_000;

impl<'a, T: Read<'a>> Read<'a> for Vec<T> {
    fn starts_with(byte: u8) -> bool {
        byte == b'['
    }

    fn read(&mut self, reader: &mut Reader<'a>) -> Result<(), Malformed> {
        reader.array(|reader| {
            if self.len() == MAX_ITEMS {
                reader.skip()
            } else {
                reader.value(self.push_mut(T::default()))
            }
        })
    }
}

/// An object whose keys are data.
#[derive(Default)]
pub struct Entries<'a, T>(pub Vec<(Str<'a>, T)>);

impl<'a, T: Read<'a>> Read<'a> for Entries<'a, T> {
    fn starts_with(byte: u8) -> bool {
        byte == b'{'
    }

    fn read(&mut self, reader: &mut Reader<'a>) -> Result<(), Malformed> {
        reader.object(|key, reader| {
            if self.0.len() == MAX_ITEMS {
                reader.skip()
            } else {
                reader.value(&mut self.0.push_mut((key, T::default())).1)
            }
        })
    }
}

/// A field that is a string in some records and a `T` in others.
#[derive(Default)]
pub struct StrOr<'a, T> {
    pub string: Str<'a>,
    pub other: T,
}

impl<'a, T: Read<'a>> Read<'a> for StrOr<'a, T> {
    fn starts_with(byte: u8) -> bool {
        byte == b'"' || T::starts_with(byte)
    }

    fn read(&mut self, reader: &mut Reader<'a>) -> Result<(), Malformed> {
        if reader.peek()? == b'"' {
            self.string.read(reader)
        } else {
            self.other.read(reader)
        }
    }
}
