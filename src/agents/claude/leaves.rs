//! Finds the line that a `summary` record names by its `leafUuid`, which is often in another file.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::record::Line;
use crate::agents::parser::FileInfo;
use crate::agents::places::file_name;
use crate::agents::surroundings::Surroundings;
use crate::event::{Id, Time};
use crate::json::{self, Str};

/// The agent sums up the sessions that were last at work in the folder. So only those are searched
/// that were begun next before and next after the one that has the record.
const EARLIER_FILES: usize = 16;
const LATER_FILES: usize = 2;
/// Past this many lines, what was read is dropped from memory.
const MAX_LINES: usize = 100_000;

#[derive(Clone)]
pub struct Leaf {
    pub time: Time,
    pub place: Arc<Place>,
}

#[derive(Default)]
pub struct Place {
    pub session: String,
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
    files: HashMap<PathBuf, HashMap<u64, Leaf>>,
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
            self.files.insert(path.to_owned(), read_lines(path, disk));
        }
        self.files[path].get(&uuid).cloned()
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

/// By the hashes of their uuids. A file that cannot be read is reported when its own turn comes.
fn read_lines(path: &Path, disk: &dyn Surroundings) -> HashMap<u64, Leaf> {
    let mut leaves = HashMap::default();
    let mut place = Arc::new(Place::default());
    let mut add = |line: &Line| {
        let Some(time) = Time::parse(line.timestamp.0) else {
            return;
        };
        if line.uuid.is_empty() || line.cwd.is_empty() || line.session_id.is_empty() {
            return;
        }
        if !place.is_that_of(line) {
            place = Arc::new(place.moved_to(line));
        }
        let place = place.clone();
        leaves.insert(uuid_hash(line.uuid), Leaf { time, place });
    };
    let _ = disk.for_each_line(path, &mut |bytes| {
        json::for_each_record(bytes, |line, _| add(line));
        ControlFlow::Continue(())
    });
    leaves
}

impl Place {
    fn is_that_of(&self, line: &Line) -> bool {
        line.session_id.text() == self.session
            && line.cwd.text() == self.cwd
            && line.branch.text() == self.branch
    }

    fn moved_to(&self, line: &Line) -> Place {
        let cwd = line.cwd.text().into_owned();
        let start = if self.start.is_empty() {
            &cwd
        } else {
            &self.start
        };
        Place {
            session: line.session_id.text().into(),
            start: start.clone(),
            branch: line.branch.text().into(),
            cwd,
        }
    }
}
