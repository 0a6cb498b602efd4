//! Finds the line that a `summary` record names by its `leafUuid`, which is often in another file.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use foldhash::HashMap;
use memchr::memmem::Finder;

use super::record::Line;
use crate::agents::parser::FileInfo;
use crate::agents::places::file_name;
use crate::agents::surroundings::Surroundings;
use crate::event::{Id, Time};
use crate::json::{self, Str};

/// The agent sums up the sessions that were last at work in the folder. So only those are searched
/// that were begun next before and next after the one that has the record.
const EARLIER_FILES: usize = 12;
const LATER_FILES: usize = 2;
/// Past this many lines, what was read is dropped from memory.
const MAX_LINES: usize = 100_000;

/// When and where a line was written.
pub struct Leaf {
    pub time: Time,
    pub session: String,
    /// Where its session began.
    pub start: String,
    pub cwd: String,
    pub branch: String,
}

struct SessionFile {
    begun: Time,
    path: PathBuf,
}

/// What was read of folders and files, since a folder's summaries name the same few.
#[derive(Default)]
pub struct Leaves {
    folders: HashMap<PathBuf, Vec<SessionFile>>,
    /// The numbers of each file's lines, by the hashes of their uuids.
    files: HashMap<PathBuf, HashMap<u64, usize>>,
}

pub fn uuid_hash(uuid: Str) -> u64 {
    Id::of("claude line").with(uuid.0).short()
}

impl Leaves {
    pub fn in_file(&mut self, path: &Path, uuid: u64, disk: &dyn Surroundings) -> Option<Leaf> {
        if !self.files.contains_key(path) {
            if self.files.values().map(HashMap::len).sum::<usize>() > MAX_LINES {
                self.files.clear();
            }
            self.files.insert(path.to_owned(), index_lines(path, disk));
        }
        read_leaf(path, *self.files[path].get(&uuid)?, disk)
    }

    pub fn beside(&mut self, file: &FileInfo, uuid: u64, disk: &dyn Surroundings) -> Option<Leaf> {
        let folder = file.path.parent()?;
        let sessions = self
            .folders
            .entry(folder.to_owned())
            .or_insert_with(|| list_sessions(folder, disk));
        let own = sessions.iter().position(|other| other.path == file.path);
        let split =
            own.unwrap_or_else(|| sessions.partition_point(|other| other.begun <= file.modified));
        let (earlier, later) = sessions.split_at(split);
        let later = later.iter().filter(|other| other.path != file.path);
        let nearest = earlier.iter().rev().take(EARLIER_FILES);
        let paths: Vec<_> = nearest
            .chain(later.take(LATER_FILES))
            .map(|other| other.path.clone())
            .collect();
        paths.iter().find_map(|path| self.in_file(path, uuid, disk))
    }
}

/// In the order in which they were begun.
fn list_sessions(folder: &Path, disk: &dyn Surroundings) -> Vec<SessionFile> {
    let mut sessions = Vec::new();
    for path in disk.files_in(folder) {
        let name = file_name(&path);
        if name.contains(".jsonl")
            && !name.starts_with("agent-")
            && let Some(begun) = first_time(&path, disk)
        {
            sessions.push(SessionFile { begun, path });
        }
    }
    sessions.sort_by(|a, b| (a.begun, &a.path).cmp(&(b.begun, &b.path)));
    sessions
}

fn first_time(path: &Path, disk: &dyn Surroundings) -> Option<Time> {
    let mut time = None;
    let mut look = |bytes: &[u8]| {
        json::for_each_record(bytes, |line: &Line, _| time = Time::parse(line.timestamp.0));
        match time {
            Some(_) => ControlFlow::Break(()),
            None => ControlFlow::Continue(()),
        }
    };
    disk.for_each_line(path, &mut look).ok()?;
    time
}

/// The hashes of what follows each `"uuid":`. That is several times quicker than parsing the line.
fn uuids_in(line: &[u8]) -> impl Iterator<Item = u64> {
    static KEY: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"uuid\":"));
    KEY.find_iter(line).filter_map(|start| {
        let value = line[start + KEY.needle().len()..].trim_ascii_start();
        let uuid = value
            .strip_prefix(b"\"")?
            .split(|&byte| byte == b'"')
            .next()?;
        Some(uuid_hash(Str(uuid)))
    })
}

/// A file that cannot be read is reported when its own turn comes.
fn index_lines(path: &Path, disk: &dyn Surroundings) -> HashMap<u64, usize> {
    let mut numbers = HashMap::default();
    let mut number = 0;
    let _ = disk.for_each_line(path, &mut |bytes| {
        for uuid in uuids_in(bytes) {
            numbers.entry(uuid).or_insert(number);
        }
        number += 1;
        ControlFlow::Continue(())
    });
    numbers
}

fn read_leaf(path: &Path, number: usize, disk: &dyn Surroundings) -> Option<Leaf> {
    let mut start = None;
    let mut leaf = None;
    let mut lines_before = number;
    let mut look = |bytes: &[u8]| {
        if start.is_none() {
            json::for_each_record(bytes, |line: &Line, _| start = line.cwd.owned());
        }
        if lines_before > 0 {
            lines_before -= 1;
            return ControlFlow::Continue(());
        }
        // A line can hold a second record, such as the summary itself.
        json::for_each_record(bytes, |line: &Line, _| {
            leaf = leaf.take().or_else(|| Leaf::of(line, start.clone()));
        });
        ControlFlow::Break(())
    };
    disk.for_each_line(path, &mut look).ok()?;
    leaf
}

impl Leaf {
    fn of(line: &Line, start: Option<String>) -> Option<Leaf> {
        Some(Leaf {
            time: Time::parse(line.timestamp.0)?,
            session: line.session_id.owned()?,
            start: start?,
            cwd: line.cwd.owned()?,
            branch: line.branch.text().into(),
        })
    }
}
