//! Drives `tail`, `agents` and `mask` into the store. A backfill, a watch and the catching up before
//! a report are all this one path. It never knows a format.

pub mod hooks;
mod parallel;
mod reader;
pub mod watch;

use std::sync::atomic::{AtomicBool, AtomicU64};

use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;

use crate::agents::{self, Problems};
use crate::config::Config;
use crate::event::Time;
use crate::os::Home;
use crate::privacy::Rules;
use crate::source::{self, Found, Root, Unreadable};
use crate::store::{Added, Store, path_key};
use reader::{Harvest, Reader};

/// Below this, starting threads costs more than it saves.
const PARALLEL_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Threads {
    One,
    /// Files that must follow others are left for later, since those may be in the backlog.
    OneBesideBacklog,
    All,
}

#[derive(Clone)]
pub struct Ingest {
    pub home: Home,
    pub roots: Vec<Root>,
    rules: Rules,
    keep_text_days: Option<u32>,
}

/// What is under the roots now.
#[derive(Default)]
pub struct Survey {
    /// The number of files under each root.
    pub files: Vec<usize>,
    pub changed: Vec<Found>,
    pub unreadable: Vec<Unreadable>,
}

/// What one pass over the changed files did.
#[derive(Default)]
pub struct Summary {
    pub files: usize,
    pub bytes: u64,
    pub added: Added,
    pub problems: Problems,
    /// The first file that had a damaged line.
    pub damaged_file: Option<std::path::PathBuf>,
    pub unreadable: Vec<Unreadable>,
}

impl Summary {
    fn absorb(&mut self, other: Summary) {
        self.files += other.files;
        self.bytes += other.bytes;
        other
            .problems
            .0
            .into_iter()
            .for_each(|(problem, count)| self.problems.add(problem, count));
        self.damaged_file = self.damaged_file.take().or(other.damaged_file);
        self.unreadable.extend(other.unreadable);
    }
}

/// Lets another thread follow a pass, and end it early.
#[derive(Default)]
pub struct Progress {
    /// Bytes of the changed files that are dealt with.
    pub done: AtomicU64,
    pub stop: AtomicBool,
}

impl Ingest {
    pub fn new(home: &Home, config: &Config) -> Result<Ingest> {
        Ok(Ingest {
            home: home.clone(),
            roots: agents::roots(home, config),
            rules: Rules::new(home, config)?,
            keep_text_days: config.store.keep_text_days,
        })
    }

    pub fn survey(&self, store: &Store) -> Result<Survey> {
        let mut listings: Vec<Vec<_>> = Vec::new();
        let stamps = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                listings = self
                    .roots
                    .par_iter()
                    .map(source::find_in_parallel)
                    .collect()
            });
            self.stamps(store)
        })?;
        let mut survey = Survey::default();
        for listing in listings {
            survey.files.push(listing.iter().flatten().count());
            for found in listing {
                match found {
                    Ok(found) if has_changed(&stamps, &found) => survey.changed.push(found),
                    Ok(_) => {}
                    Err(unreadable) => survey.unreadable.push(unreadable),
                }
            }
        }
        Ok(survey)
    }

    fn stamps(&self, store: &Store) -> Result<HashMap<u64, u64>> {
        store
            .stamps(self.rules.revision)
            .map_err(|error| store.explain(error))
    }

    /// Reads what is new in `files`.
    pub fn read(
        &self,
        store: &mut Store,
        files: Vec<Found>,
        progress: &Progress,
    ) -> Result<Summary> {
        let is_small = files.iter().map(|file| file.stamp.size).sum::<u64>() < PARALLEL_BYTES;
        self.read_on(
            if is_small { Threads::One } else { Threads::All },
            store,
            files,
            progress,
        )
    }

    fn read_on(
        &self,
        threads: Threads,
        store: &mut Store,
        mut files: Vec<Found>,
        progress: &Progress,
    ) -> Result<Summary> {
        // An event belongs to the first file that has it, so originals go before their copies.
        files.sort_unstable_by(|a, b| (a.created, &a.path).cmp(&(b.created, &b.path)));
        let mut summary = Summary::default();
        let mut may_postpone = files.len() > 1 || threads == Threads::OneBesideBacklog;
        while !files.is_empty() {
            let harvest = match threads {
                Threads::All => parallel::read(
                    self,
                    store,
                    &files,
                    may_postpone,
                    progress,
                    &mut summary.added,
                )?,
                _ => self.read_here(store, &files, may_postpone, progress, &mut summary.added)?,
            };
            summary.absorb(harvest.summary);
            if threads == Threads::OneBesideBacklog {
                break;
            }
            (files, may_postpone) = (harvest.postponed, false);
        }
        Ok(summary)
    }

    fn read_here(
        &self,
        store: &mut Store,
        files: &[Found],
        may_postpone: bool,
        progress: &Progress,
        added: &mut Added,
    ) -> Result<Harvest> {
        let mut reader = Reader::new(&self.rules, may_postpone, progress);
        for file in files {
            let saved = store
                .checkpoint(&file.path)
                .map_err(|error| store.explain(error))?;
            reader.read(file, saved, &mut |packed| store.commit([packed], added))?;
        }
        reader.flush(&mut |packed| store.commit([packed], added))?;
        Ok(reader.finish())
    }

    /// Stores what hooks have left. Returns whether there was any.
    pub fn take_in_hooks(&self, store: &mut Store) -> Result<bool> {
        crate::ingest::hooks::take_in(&self.home, &self.rules, store)
    }

    /// The upkeep that follows reading.
    pub fn tidy(&self, store: &mut Store) -> Result<()> {
        store.merge_small_blocks()?;
        // Whole days, so that a block is not rewritten again for each event that ages.
        let cutoff = self
            .keep_text_days
            .map(|days| Time((Time::now().0 / Time::DAY - i64::from(days)) * Time::DAY));
        cutoff
            .map_or(Ok(()), |cutoff| store.expire_text(cutoff))
            .map_err(|error| store.explain(error))
    }
}

fn has_changed(stamps: &HashMap<u64, u64>, found: &Found) -> bool {
    stamps.get(&path_key(&found.path)) != Some(&found.stamp.digest())
}
