//! Finds where the lines that an edit left are in the file now.

use std::collections::BinaryHeap;
use std::ops::Range;

use foldhash::HashMap;

use super::edit::{Edit, Key, TELLING_WEIGHT};
use crate::event::Operation;

/// A line that the file has more often starts no search, which would take quadratic time.
const MAX_REPEATS: usize = 64;
/// The least weight of an edit that is found whole, unless it created the file.
const WHOLE_EDIT_WEIGHT: usize = 8;

/// The lines of a file that are not blank.
pub struct FileLines {
    pub keys: Vec<Key>,
    /// For each key, its index among all lines.
    pub indexes: Vec<usize>,
    places: HashMap<Key, Vec<usize>>,
}

/// Neighbouring lines that an edit and the file have in common. The heavier is the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tile {
    pub weight: usize,
    pub in_edit: usize,
    pub in_file: usize,
    pub length: usize,
}

impl Tile {
    fn new(lines: &[Key], in_edit: Range<usize>, in_file: usize) -> Tile {
        Tile {
            weight: lines[in_edit.clone()].iter().map(|key| key.weight).sum(),
            in_edit: in_edit.start,
            in_file,
            length: in_edit.len(),
        }
    }

    fn edit_range(&self) -> Range<usize> {
        self.in_edit..self.in_edit + self.length
    }

    fn file_range(&self) -> Range<usize> {
        self.in_file..self.in_file + self.length
    }
}

impl FileLines {
    pub fn new(lines: &[String]) -> FileLines {
        let mut file = FileLines {
            keys: Vec::new(),
            indexes: Vec::new(),
            places: HashMap::default(),
        };
        for (index, line) in lines.iter().enumerate() {
            let Some(key) = Key::of(line) else { continue };
            file.places.entry(key).or_default().push(file.keys.len());
            file.keys.push(key);
            file.indexes.push(index);
        }
        file
    }

    pub fn places(&self, key: &Key) -> &[usize] {
        self.places.get(key).map_or(&[], Vec::as_slice)
    }

    /// Lays an edit's lines on the file, the heaviest stretch first, and each line once. Order
    /// does not count, so a block that was moved is found.
    pub fn tiles(&self, edit: &Edit) -> Vec<Tile> {
        let lines = &edit.lines[..];
        let is_creation = edit.change.file.op == Operation::Add;
        let mut board = Board {
            file: self,
            lines,
            edit_taken: vec![false; lines.len()],
            file_taken: vec![false; self.keys.len()],
        };
        let mut tiles = Vec::new();
        let mut candidates = self.common_stretches(lines);
        while let Some(tile) = candidates.pop() {
            let is_whole =
                tile.length == lines.len() && (is_creation || tile.weight >= WHOLE_EDIT_WEIGHT);
            if tile.weight < TELLING_WEIGHT && !is_whole {
                break;
            }
            let free = board.free_parts(tile);
            if free != [tile] {
                candidates.extend(free);
                continue;
            }
            if !board.is_ambiguous(tile) {
                board.file_taken[tile.file_range()].fill(true);
                tiles.push(tile);
            }
            board.edit_taken[tile.edit_range()].fill(true);
        }
        tiles.sort_by_key(|tile| tile.in_file);
        let between = tiles.windows(2);
        let between = between.flat_map(|pair| self.between(lines, pair[0], pair[1]));
        let between: Vec<_> = between.collect();
        tiles.extend(between);
        tiles
    }

    /// Every stretch that both have, each as long as it goes.
    fn common_stretches(&self, lines: &[Key]) -> BinaryHeap<Tile> {
        let mut stretches = BinaryHeap::new();
        // For each shift between the edit and the file, where its latest stretch ends.
        let mut ends = HashMap::<usize, usize>::default();
        for (at, key) in lines.iter().enumerate() {
            let places = self.places(key);
            if places.len() > MAX_REPEATS {
                continue;
            }
            for &place in places {
                let end = ends.entry(place.wrapping_sub(at)).or_default();
                if at < *end {
                    continue;
                }
                let earlier = self.keys[..place].iter().rev();
                let back = earlier.zip(lines[..at].iter().rev());
                let back = back.take_while(|(ours, theirs)| ours == theirs).count();
                let on = self.keys[place..].iter().zip(&lines[at..]);
                *end = at + on.take_while(|(ours, theirs)| ours == theirs).count();
                stretches.push(Tile::new(lines, at - back..*end, place - back));
            }
        }
        stretches
    }

    /// The short lines that stand between two tiles just where the edit put them.
    fn between(&self, lines: &[Key], above: Tile, below: Tile) -> Vec<Tile> {
        let in_edit = above.edit_range().end..below.in_edit;
        let in_file = above.file_range().end..below.in_file;
        if in_edit.len() != in_file.len() {
            return Vec::new();
        }
        in_edit
            .zip(in_file)
            .filter(|&(at, place)| lines[at] == self.keys[place])
            .map(|(at, place)| Tile::new(lines, at..at + 1, place))
            .collect()
    }
}

/// The lines of an edit and of the file that have found their partners.
struct Board<'a> {
    file: &'a FileLines,
    lines: &'a [Key],
    edit_taken: Vec<bool>,
    file_taken: Vec<bool>,
}

impl Board<'_> {
    fn free_parts(&self, tile: Tile) -> Vec<Tile> {
        let mut parts = Vec::new();
        let mut start = 0;
        for offset in 0..=tile.length {
            let ends_part = offset == tile.length
                || self.edit_taken[tile.in_edit + offset]
                || self.file_taken[tile.in_file + offset];
            if !ends_part {
                continue;
            }
            if start < offset {
                let in_edit = tile.in_edit + start..tile.in_edit + offset;
                parts.push(Tile::new(self.lines, in_edit, tile.in_file + start));
            }
            start = offset + 1;
        }
        parts
    }

    /// Whether the file has these lines in more free places than the edit, so that some are not its.
    fn is_ambiguous(&self, tile: Tile) -> bool {
        let text = &self.lines[tile.edit_range()];
        let is_free_at = |keys: &[Key], taken: &[bool], at: usize| {
            keys[at..].starts_with(text) && !taken[at..at + text.len()].contains(&true)
        };
        let in_file = self.file.places(&text[0]).iter();
        let in_file = in_file.filter(|&&at| is_free_at(&self.file.keys, &self.file_taken, at));
        let in_edit = 0..self.lines.len();
        let in_edit = in_edit.filter(|&at| is_free_at(self.lines, &self.edit_taken, at));
        let copies = in_file.count();
        in_edit.take(copies).count() < copies
    }
}
