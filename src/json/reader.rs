//! The cursor that walks JSON bytes.

use wide::u8x32;

use super::Str;

#[derive(Debug, PartialEq)]
pub struct Malformed;

/// A type that can be filled from JSON. It keeps its default when the JSON has another type.
pub trait Read<'a>: Default {
    fn starts_with(byte: u8) -> bool;
    fn read(&mut self, reader: &mut Reader<'a>) -> Result<(), Malformed>;
}

pub struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader { bytes, at: 0 }
    }

    pub fn position(&self) -> usize {
        self.at
    }

    /// The next byte that is not white space.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8, Malformed> {
        loop {
            match *self.bytes.get(self.at).ok_or(Malformed)? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, wanted: u8) -> Result<bool, Malformed> {
        let found = self.bytes.get(self.at) == Some(&wanted) || self.peek()? == wanted;
        self.at += usize::from(found);
        Ok(found)
    }

    #[inline(always)]
    fn expect(&mut self, wanted: u8) -> Result<(), Malformed> {
        if self.take(wanted)? {
            Ok(())
        } else {
            Err(Malformed)
        }
    }

    #[inline(always)]
    pub fn value<T: Read<'a>>(&mut self, into: &mut T) -> Result<(), Malformed> {
        match self.peek()? {
            byte if T::starts_with(byte) => into.read(self),
            b'"' if T::starts_with(b'0') => self.quoted_number(into),
            _ => self.skip(),
        }
    }

    /// A count that was turned into a string on its way must not read as 0.
    #[cold]
    fn quoted_number<T: Read<'a>>(&mut self, into: &mut T) -> Result<(), Malformed> {
        *into = super::parse(self.string()?.0).unwrap_or_default();
        Ok(())
    }

    #[inline(always)]
    pub fn object(
        &mut self,
        mut entry: impl FnMut(Str<'a>, &mut Self) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        self.expect(b'{')?;
        if self.take(b'}')? {
            return Ok(());
        }
        loop {
            let key = self.string()?;
            self.expect(b':')?;
            entry(key, self)?;
            if !self.take(b',')? {
                return self.expect(b'}');
            }
        }
    }

    #[inline(always)]
    pub fn array(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        self.expect(b'[')?;
        if self.take(b']')? {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.take(b',')? {
                return self.expect(b']');
            }
        }
    }

    #[inline(always)]
    pub fn string(&mut self) -> Result<Str<'a>, Malformed> {
        self.expect(b'"')?;
        let start = self.at;
        let end = match self
            .lanes(start)
            .map(|chunk| (matches(chunk, b'"'), matches(chunk, b'\\')))
        {
            // Keys and most values are short and have no escape before their end.
            Some((quotes, escapes)) if quotes.trailing_zeros() < escapes.trailing_zeros() => {
                start + quotes.trailing_zeros() as usize
            }
            _ => self.long_string_end(start)?,
        };
        self.at = end + 1;
        Ok(Str(&self.bytes[start..end]))
    }

    /// Source code is full of `\"`, so these are ruled out 64 bytes at a time rather than one by one.
    fn long_string_end(&self, start: usize) -> Result<usize, Malformed> {
        let closes = |quote: usize| {
            let backslashes = self.bytes[start..quote]
                .iter()
                .rev()
                .take_while(|&&byte| byte == b'\\');
            backslashes.count() % 2 == 0
        };
        let mut at = start;
        let mut escapes_before = 0;
        while let (Some(low), Some(high)) = (self.lanes(at), self.lanes(at + 32)) {
            let mask = |byte| u64::from(matches(low, byte)) | u64::from(matches(high, byte)) << 32;
            let escapes = mask(b'\\');
            let after_one_backslash =
                (escapes << 1 | escapes_before >> 63) & !(escapes << 2 | escapes_before >> 62);
            let mut quotes = mask(b'"') & !after_one_backslash;
            while quotes != 0 {
                let quote = at + quotes.trailing_zeros() as usize;
                if closes(quote) {
                    return Ok(quote);
                }
                quotes &= quotes - 1;
            }
            escapes_before = escapes;
            at += 64;
        }
        memchr::memchr_iter(b'"', &self.bytes[at..])
            .map(|found| at + found)
            .find(|&quote| closes(quote))
            .ok_or(Malformed)
    }

    #[inline(always)]
    fn lanes(&self, at: usize) -> Option<u8x32> {
        self.bytes
            .get(at..)?
            .first_chunk()
            .copied()
            .map(u8x32::from_array)
    }

    /// A number, `true`, `false` or `null`.
    #[inline(always)]
    pub fn scalar(&mut self) -> Result<&'a [u8], Malformed> {
        let rest = &self.bytes[self.at..];
        let length = match rest {
            [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => 4,
            [b'f', b'a', b'l', b's', b'e', ..] => 5,
            [b'-' | b'0'..=b'9', ..] => rest
                .iter()
                .take_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E'))
                .count(),
            _ => return Err(Malformed),
        };
        self.at += length;
        Ok(&rest[..length])
    }

    #[inline(always)]
    pub fn skip(&mut self) -> Result<(), Malformed> {
        match self.peek()? {
            b'"' => self.string().map(drop),
            b'{' | b'[' => self.skip_container(),
            _ => self.scalar().map(drop),
        }
    }

    /// Counts brackets instead of recursing, so that no nesting can overflow the stack.
    fn skip_container(&mut self) -> Result<(), Malformed> {
        let mut depth = 0usize;
        loop {
            match self.peek()? {
                b'{' | b'[' => {
                    self.at += 1;
                    depth += 1;
                    continue;
                }
                b'}' | b']' => {
                    self.at += 1;
                    depth -= 1;
                    if depth == 0 {
                        return Ok(());
                    }
                }
                b'"' => drop(self.string()?),
                _ => drop(self.scalar()?),
            }
            match self.peek()? {
                b',' | b':' => self.at += 1,
                b'}' | b']' => {}
                _ => return Err(Malformed),
            }
        }
    }

    /// Skips a value and returns its bytes.
    pub fn raw(&mut self) -> Result<&'a [u8], Malformed> {
        self.peek()?;
        let start = self.at;
        self.skip()?;
        Ok(&self.bytes[start..self.at])
    }
}

#[inline(always)]
fn matches(chunk: u8x32, byte: u8) -> u32 {
    chunk.simd_eq(u8x32::splat(byte)).to_bitmask()
}
