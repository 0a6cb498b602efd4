//! Whole lines from a position, in bounded memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use minicbor::{Decode, Encode};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::records::Record;
use super::shrink::Shrinker;
use crate::json;

/// Small enough to stay in the processor's cache between being read and being parsed.
const READ_SIZE: usize = 128 << 10;
/// A longer line is not held whole: it is shrunk as it streams past.
pub const MAX_LINE: usize = 8 << 20;
const EDGE: usize = 1024;

/// A place between two lines, with proof of what came before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Encode, Decode)]
pub struct LinePosition {
    #[n(0)]
    pub offset: u64,
    #[n(1)]
    fingerprint: u64,
}

/// The first and the last bytes that were consumed.
#[derive(Clone, Default)]
struct Edges {
    offset: u64,
    head: Vec<u8>,
    tail: Vec<u8>,
}

impl Edges {
    fn read(file: &mut File, offset: u64) -> io::Result<Edges> {
        let length = offset.min(EDGE as u64);
        let mut edges = Edges {
            offset,
            head: vec![0; length as usize],
            tail: vec![0; length as usize],
        };
        file.read_exact(&mut edges.head)?;
        file.seek(SeekFrom::Start(offset - length))?;
        file.read_exact(&mut edges.tail)?;
        Ok(edges)
    }

    fn consume(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        self.head
            .extend_from_slice(&bytes[..bytes.len().min(EDGE - self.head.len())]);
        self.tail
            .extend_from_slice(&bytes[bytes.len().saturating_sub(EDGE)..]);
        self.tail.drain(..self.tail.len().saturating_sub(EDGE));
    }

    fn position(&self) -> LinePosition {
        LinePosition {
            offset: self.offset,
            fingerprint: xxh3_64_with_seed(&self.tail, xxh3_64(&self.head)),
        }
    }
}

/// Memory that is reused from file to file.
#[derive(Default)]
pub struct LineBuffer(Vec<u8>);

pub struct Lines<'a> {
    source: Box<dyn Read + 'a>,
    buffer: &'a mut Vec<u8>,
    /// `buffer[..counted]` is in `edges`, `[..start]` was yielded, `[start..searched]` has no newline, `[..end]` is read.
    counted: usize,
    start: usize,
    searched: usize,
    end: usize,
    edges: Edges,
    shrunk: Vec<u8>,
}

impl<'a> Lines<'a> {
    pub fn new(source: impl Read + 'a, buffer: &'a mut LineBuffer) -> Lines<'a> {
        Lines {
            source: Box::new(source),
            buffer: &mut buffer.0,
            counted: 0,
            start: 0,
            searched: 0,
            end: 0,
            edges: Edges::default(),
            shrunk: Vec::new(),
        }
    }

    /// Reads the first `size` bytes of a file: from `saved` if they still lead up to it, else from the start.
    pub(super) fn resume(
        mut file: File,
        size: u64,
        saved: LinePosition,
        buffer: &'a mut LineBuffer,
    ) -> io::Result<Lines<'a>> {
        let mut edges = Edges::default();
        if (1..=size).contains(&saved.offset) {
            match Edges::read(&mut file, saved.offset) {
                Ok(found) if found.position() == saved => edges = found,
                _ => file.rewind()?,
            }
        }
        Ok(Lines {
            edges: edges.clone(),
            ..Lines::new(file.take(size - edges.offset), buffer)
        })
    }

    /// The place after the last line that was yielded.
    pub fn position(&mut self) -> LinePosition {
        self.edges.consume(&self.buffer[self.counted..self.start]);
        self.counted = self.start;
        self.edges.position()
    }

    pub fn offset(&self) -> u64 {
        self.edges.offset + (self.start - self.counted) as u64
    }

    /// The next line. A last line without a newline is held back unless it is whole JSON objects.
    pub fn next_line(&mut self) -> io::Result<Option<Record<'_>>> {
        loop {
            if let Some(newline) = memchr::memchr(b'\n', &self.buffer[self.searched..self.end]) {
                return Ok(Some(self.take_until(self.searched + newline + 1)));
            }
            self.searched = self.end;
            if self.end - self.start >= MAX_LINE {
                return self.stream_long_line();
            }
            if self.fill()? == 0 {
                let whole = json::are_whole_objects(&self.buffer[self.start..self.end]);
                return Ok(whole.then(|| self.take_until(self.end)));
            }
        }
    }

    fn take_until(&mut self, end: usize) -> Record<'_> {
        let line = self.start..end;
        self.start = end;
        self.searched = end;
        Record {
            bytes: &self.buffer[line],
            is_shrunk: false,
        }
    }

    fn fill(&mut self) -> io::Result<usize> {
        if self.start > 0 {
            self.position();
            self.buffer.copy_within(self.start..self.end, 0);
            self.end -= self.start;
            self.counted = 0;
            self.start = 0;
            self.searched = self.end;
        }
        let limit = self.end + READ_SIZE;
        if self.buffer.len() < limit {
            self.buffer.resize(limit, 0);
        }
        let read = self.source.read(&mut self.buffer[self.end..limit])?;
        self.end += read;
        Ok(read)
    }

    fn stream_long_line(&mut self) -> io::Result<Option<Record<'_>>> {
        self.position();
        // Until the line is known to be whole, the position must stay before it.
        let mut edges = self.edges.clone();
        let mut shrinker = Shrinker::default();
        loop {
            let chunk = &self.buffer[self.start..self.end];
            let newline = memchr::memchr(b'\n', chunk);
            let chunk = &chunk[..newline.map_or(chunk.len(), |newline| newline + 1)];
            shrinker.push(chunk);
            edges.consume(chunk);
            self.start += chunk.len();
            self.counted = self.start;
            self.searched = self.start;
            if newline.is_some() {
                break;
            }
            if self.fill()? == 0 {
                if shrinker.is_balanced() {
                    break;
                }
                return Ok(None);
            }
        }
        self.edges = edges;
        self.shrunk = shrinker.finish();
        Ok(Some(Record {
            bytes: &self.shrunk,
            is_shrunk: true,
        }))
    }
}
