//! The little of CBOR that the busiest lanes are made of. `None` means that the bytes are damaged.

use minicbor::{Decode, Decoder};

const NULL: u8 = 0xf6;
const TRUE: u64 = 21;

pub struct Cursor<'a>(&'a [u8]);

/// A struct's fields in the order of their numbers. One that is null, or left off the end, reads as `Some(None)`.
pub struct Fields<'c, 'a> {
    cursor: &'c mut Cursor<'a>,
    left: u64,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Cursor(bytes)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    /// The number that every item starts with: its value, or its length.
    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        Some(match self.take::<1>()?[0] & 31 {
            small @ ..24 => small.into(),
            24 => self.take::<1>()?[0].into(),
            25 => u16::from_be_bytes(self.take()?).into(),
            26 => u32::from_be_bytes(self.take()?).into(),
            27 => u64::from_be_bytes(self.take()?),
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn integer(&mut self) -> Option<i64> {
        let is_negative = self.0.first()? >> 5 == 1;
        self.number().map(|number| {
            if is_negative {
                !number as i64
            } else {
                number as i64
            }
        })
    }

    #[inline(always)]
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()? as usize;
        self.0.split_off(..length)
    }

    pub fn decode<T: Decode<'a, ()>>(&mut self) -> Option<T> {
        let mut decoder = Decoder::new(self.0);
        let value = decoder.decode().ok()?;
        self.0 = &self.0[decoder.position()..];
        Some(value)
    }

    #[inline(always)]
    pub fn fields(&mut self) -> Option<Fields<'_, 'a>> {
        Some(Fields {
            left: self.number()?,
            cursor: self,
        })
    }

    /// The fields of the struct in a `Body`, which is an array of its kind and that.
    #[inline(always)]
    pub fn body(&mut self) -> Option<Fields<'_, 'a>> {
        self.take::<2>()?;
        self.fields()
    }
}

impl<'a> Fields<'_, 'a> {
    #[inline(always)]
    fn next<T>(&mut self, read: impl FnOnce(&mut Cursor<'a>) -> Option<T>) -> Option<Option<T>> {
        if self.left == 0 {
            return Some(None);
        }
        self.left -= 1;
        if *self.cursor.0.first()? == NULL {
            self.cursor.take::<1>().map(|_| None)
        } else {
            read(self.cursor).map(Some)
        }
    }

    #[inline(always)]
    pub fn number(&mut self) -> Option<Option<u64>> {
        self.next(Cursor::number)
    }

    pub fn integer(&mut self) -> Option<Option<i64>> {
        self.next(Cursor::integer)
    }

    pub fn flag(&mut self) -> Option<Option<bool>> {
        self.next(|cursor| Some(cursor.number()? == TRUE))
    }

    #[inline(always)]
    pub fn bytes(&mut self) -> Option<Option<&'a [u8]>> {
        self.next(Cursor::bytes)
    }

    pub fn text(&mut self) -> Option<Option<&'a str>> {
        self.next(|cursor| str::from_utf8(cursor.bytes()?).ok())
    }

    pub fn decode<T: Decode<'a, ()>>(&mut self) -> Option<Option<T>> {
        self.next(Cursor::decode)
    }

    pub fn skip_rest(self) -> Option<()> {
        let mut decoder = Decoder::new(self.cursor.0);
        (0..self.left).try_for_each(|_| decoder.skip().ok())?;
        self.cursor.0 = &self.cursor.0[decoder.position()..];
        Some(())
    }
}
