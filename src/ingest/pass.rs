//! One pass over changed files, and how to tell which those are.

use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::HashMap;

use super::parallel;
use super::progress::Progress;
use super::reader::{self, Copies, Postponing, ReadResult, Reader, Settings};
use super::summary::Summary;
use crate::agents::{self, Problems};
use crate::event::AgentName;
use crate::privacy::Rules;
use crate::source::{SourceFile, Unreadable, is_database};
use crate::store::{Added, SourceEnd, SourceFailure, Store, source_key};

#[derive(Clone, Copy, PartialEq)]
pub enum Threads {
    One,
    /// Files that must follow others are left for later, since those may be in the backlog.
    OneBesideBacklog,
    All,
}

/// Reads what is new in `files`.
pub fn read(
    rules: &Rules,
    store: &mut Store,
    mut files: Vec<SourceFile>,
    threads: Threads,
    progress: &Progress,
) -> Result<Summary> {
    let mut summary = Summary::default();
    let mut settings = Settings {
        rules,
        postponing: Postponing::Never,
        progress,
    };
    if files.len() > 1 || threads == Threads::OneBesideBacklog {
        settings.postponing = Postponing::Allowed;
    }
    while !files.is_empty() {
        // An event belongs to the first file that has it, so originals go before their copies.
        files.sort_unstable_by(|a, b| (a.created, &a.path).cmp(&(b.created, &b.path)));
        let result = match threads {
            Threads::All => parallel::read(settings, store, &files, &mut summary.added)?,
            Threads::One | Threads::OneBesideBacklog => {
                read_here(settings, store, &files, &mut summary.added)?
            }
        };
        summary.absorb(result.summary);
        if threads == Threads::OneBesideBacklog {
            break;
        }
        files = result.postponed;
        settings.postponing = Postponing::Never;
    }
    Ok(summary)
}

fn read_here(
    settings: Settings,
    store: &mut Store,
    files: &[SourceFile],
    added: &mut Added,
) -> Result<ReadResult> {
    let mut reader = Reader::new(settings);
    for file in files {
        let saved = store.resume_point(file.agent, &file.path)?;
        reader.read(file, saved, Copies::ComeLater, &mut |packed| {
            store.commit([packed], added)
        })?;
    }
    reader.flush(&mut |packed| store.commit([packed], added))?;
    Ok(reader.finish())
}

/// How each file looked when it was last read to its end.
#[derive(Default)]
pub struct Stamps {
    ends: HashMap<u64, SourceEnd>,
    folders_revision: u64,
}

pub fn stamps(rules: &Rules, store: &Store) -> Result<Stamps> {
    Ok(Stamps {
        ends: store.source_ends()?,
        folders_revision: rules.folders_revision,
    })
}

impl Stamps {
    /// Also true after a change of the parser or of the globs, and when a companion has appeared.
    pub fn has_changed(&self, file: &SourceFile) -> bool {
        self.ends
            .get(&source_key(file.agent, &file.path))
            .is_none_or(|end| {
                end.stamp != reader::stamp(self.folders_revision, file)
                    || end.awaits_companion && !reader::lacks_companion(file)
            })
    }

    pub fn note_read(&mut self, file: &SourceFile) {
        let end = reader::end(self.folders_revision, file);
        self.ends.insert(source_key(file.agent, &file.path), end);
    }

    pub fn remove(&mut self, path: &Path) {
        for agent in agents::all() {
            self.ends.remove(&source_key(agent.name(), path));
        }
    }
}

/// About how much of a file is still to be read.
pub fn new_bytes(rules: &Rules, store: &Store, file: &SourceFile) -> Result<u64> {
    let size = file.stamp.size;
    let Some(saved) = store.resume_point(file.agent, &file.path)? else {
        return Ok(size);
    };
    let point = saved.point();
    if point.revision != reader::revision(rules.folders_revision, file.agent) {
        return Ok(size);
    }
    // A database shrinks whenever its `-wal` is emptied. Any other file that does was rewritten.
    if is_database(&file.path) {
        return Ok(size.saturating_sub(point.bytes_read));
    }
    Ok(size.checked_sub(point.bytes_read).unwrap_or(size))
}

/// What could not be used of one file.
pub struct SourceProblems {
    pub path: PathBuf,
    pub agent: AgentName,
    pub problems: Problems,
    /// Why the rest of it cannot be read.
    pub failure: Option<Unreadable>,
}

pub fn problems(store: &Store) -> Result<Vec<SourceProblems>> {
    let mut all = Vec::new();
    for report in store.sources_with_problems()? {
        let Some(agent) = AgentName::new(&report.agent) else {
            continue;
        };
        let path = PathBuf::from(report.path);
        all.push(SourceProblems {
            agent,
            problems: Problems::from_json(report.problems.as_deref()),
            failure: report
                .failure
                .map(|SourceFailure { cause, fix }| Unreadable {
                    path: path.clone(),
                    cause,
                    fix,
                    is_busy: false,
                }),
            path,
        });
    }
    Ok(all)
}
