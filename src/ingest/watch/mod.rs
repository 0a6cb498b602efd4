//! Takes in new lines for as long as it runs.
//!
//! File events are hints. Files that grew lately are polled as well, and every root is listed
//! again on a timer, so that nothing depends on an event arriving.

mod clock;
mod hints;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use foldhash::HashMap;
use tracing::{info, warn};

use super::{Ingest, Progress, Summary, Threads, has_changed};
use crate::agents::Problem;
use crate::config::Config;
use crate::event::{AgentName, Time};
use crate::os::Home;
use crate::source::{self, Found, Stamp, Unreadable};
use crate::store::{Store, path_key};
use clock::Clock;
use hints::Hints;
pub use hints::check_file_events;

/// The lock that `argos watch` holds.
pub const LOCK: &str = "watch";
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// Once nothing has grown for this long, files are polled a quarter as often.
const BUSY_TIME: Duration = Duration::from_secs(30);
const MAX_POLLED: usize = 64;
/// Listing the roots may take this share of the time, with and without file events.
const LISTING_SHARE: [u32; 2] = [5000, 200];
/// More new bytes than this are a backlog, which is read on other threads.
const LIVE_BYTES: u64 = 4 << 20;
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

pub fn is_running(home: &Home) -> bool {
    crate::os::lock::Lock::is_held(home, LOCK)
}

enum Message {
    Changed(PathBuf),
    EventsLost,
    BacklogDone(Result<Summary>),
    Stop,
}

/// What a watcher tells its owner.
pub enum Notice<'a> {
    /// The settings, at the start and whenever the file has changed.
    Settings(&'a Config),
    /// There may be new events.
    Stored,
}

#[derive(Clone)]
pub struct Stopper(Sender<Message>, Arc<Progress>);

impl Stopper {
    pub fn stop(&self) {
        self.1.stop.store(true, Relaxed);
        let _ = self.0.send(Message::Stop);
    }
}

pub struct Watcher {
    ingest: Ingest,
    config: Config,
    config_stamp: Vec<Option<Stamp>>,
    store: Store,
    stopper: Stopper,
    messages: Receiver<Message>,
    hints: Hints,
    /// The digest of each file's stamp when it was last read or handed to the backlog.
    stamps: HashMap<u64, u64>,
    /// The files that changed most recently, the latest last.
    polled: Vec<(AgentName, PathBuf)>,
    backlog: Option<JoinHandle<()>>,
    next_listing: Instant,
    busy_until: Instant,
    /// What has been logged, so that a lasting fault costs one line.
    reported: HashSet<Unreadable>,
    failure: Option<String>,
}

impl Watcher {
    pub fn new(home: &Home, config: Config) -> Result<Watcher> {
        crate::os::release_memory();
        let (sender, messages) = mpsc::channel();
        let (ingest, store) = (Ingest::new(home, &config)?, Store::open(home)?);
        Ok(Watcher {
            stamps: ingest.stamps(&store)?,
            hints: Hints::new(config.watch.file_events, sender.clone()),
            config_stamp: config_stamp(home),
            stopper: Stopper(sender, Arc::default()),
            polled: Vec::new(),
            backlog: None,
            next_listing: Instant::now(),
            busy_until: Instant::now(),
            reported: HashSet::new(),
            failure: None,
            ingest,
            config,
            store,
            messages,
        })
    }

    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Runs until it is stopped. A failure is logged once and tried again.
    pub fn run(mut self, mut tell: impl FnMut(Notice)) {
        tell(Notice::Settings(&self.config));
        let (mut next_poll, mut clock) = (Instant::now(), Clock::now());
        loop {
            let mut hinted = HashSet::new();
            let first = self
                .messages
                .recv_timeout(next_poll.saturating_duration_since(Instant::now()));
            for message in first
                .into_iter()
                .chain(self.messages.try_iter())
                .collect::<Vec<_>>()
            {
                match message {
                    Message::Changed(path) => drop(hinted.insert(path)),
                    Message::EventsLost => self.next_listing = Instant::now(),
                    Message::BacklogDone(summary) => {
                        tell(Notice::Stored);
                        self.finish_backlog(summary)
                            .unwrap_or_else(|error| self.recover(&error));
                    }
                    Message::Stop => return drop(self.backlog.map(JoinHandle::join)),
                }
            }
            let is_due = Instant::now() >= next_poll;
            if is_due {
                next_poll = Instant::now()
                    + POLL_INTERVAL
                        * if Instant::now() < self.busy_until {
                            1
                        } else {
                            4
                        };
                clock.check();
                if self.reload() {
                    tell(Notice::Settings(&self.config));
                }
            }
            if let Err(error) = self.step(hinted, is_due, &mut tell) {
                self.recover(&error);
            }
        }
    }

    fn step(
        &mut self,
        hinted: HashSet<PathBuf>,
        is_due: bool,
        tell: &mut impl FnMut(Notice),
    ) -> Result<()> {
        let mut found: Vec<_> = hinted.iter().flat_map(|path| self.look_at(path)).collect();
        let is_listing = is_due && Instant::now() >= self.next_listing;
        if is_listing {
            found.extend(self.list());
        } else if is_due {
            found.extend(
                self.polled
                    .iter()
                    .filter_map(|(agent, path)| Found::at(*agent, path.clone()).transpose()),
            );
        }
        let mut changed = HashMap::default();
        for file in found {
            match file {
                Ok(file) if has_changed(&self.stamps, &file) => {
                    drop(changed.insert(path_key(&file.path), file))
                }
                Ok(_) => {}
                Err(unreadable) => self.report(unreadable),
            }
        }
        let mut has_work = !changed.is_empty();
        if has_work {
            self.take_in(changed.into_values().collect())?;
        }
        has_work |= is_due && self.ingest.take_in_hooks(&mut self.store)?;
        if has_work || self.backlog.is_some() {
            tell(Notice::Stored);
        }
        if has_work || is_listing {
            self.ingest.tidy(&mut self.store)?;
        }
        if is_listing && self.backlog.is_none() && self.failure.take().is_some() {
            info!("the store works again");
        }
        Ok(())
    }

    /// A hinted path may be a transcript, or a new folder that was filled before it was watched.
    fn look_at(&self, path: &std::path::Path) -> Vec<Result<Found, Unreadable>> {
        self.ingest
            .roots
            .iter()
            .find(|root| path.starts_with(&root.path))
            .map(|root| source::find(root, path).collect())
            .unwrap_or_default()
    }

    /// The files under every root that have changed.
    fn list(&mut self) -> Vec<Result<Found, Unreadable>> {
        self.ingest.roots = crate::agents::roots(&self.ingest.home, &self.config);
        self.hints.watch(&self.ingest.roots);
        let started = Instant::now();
        let recent = (Time::now().0 - Time::HOUR) * 1_000_000;
        let mut changed = Vec::new();
        for file in self
            .ingest
            .roots
            .iter()
            .flat_map(|root| source::find(root, &root.path))
        {
            match file {
                Ok(file) if !has_changed(&self.stamps, &file) => {
                    if file.stamp.modified_ns > recent
                        && self.polled.len() < MAX_POLLED
                        && self.polled.iter().all(|(_, path)| *path != file.path)
                    {
                        self.polled.insert(0, (file.agent, file.path));
                    }
                }
                other => changed.push(other),
            }
        }
        let pause = started.elapsed() * LISTING_SHARE[usize::from(!self.hints.are_complete())];
        self.next_listing = Instant::now() + pause.clamp(POLL_INTERVAL, Duration::from_secs(300));
        changed
    }

    /// Reads the files with little that is new here and now, and leaves the rest to the backlog.
    fn take_in(&mut self, mut files: Vec<Found>) -> Result<()> {
        files.sort_unstable_by_key(|file| std::cmp::Reverse(file.stamp.modified_ns));
        let (mut live, mut backlog, mut room) = (Vec::new(), Vec::new(), LIVE_BYTES);
        let is_many = files.len() > 4 * MAX_POLLED;
        for file in files {
            let read = if is_many {
                None
            } else {
                self.store
                    .checkpoint(&file.path)
                    .map_err(|error| self.store.explain(error))?
            };
            let read = read.filter(|saved| {
                saved.revision == self.ingest.rules.revision
                    && saved.position.offset <= file.stamp.size
            });
            let new_bytes =
                (file.stamp.size - read.map_or(0, |saved| saved.position.offset)).max(4096);
            match room.checked_sub(new_bytes).filter(|_| !is_many) {
                Some(left) => {
                    room = left;
                    live.push(file);
                }
                None => backlog.push(file),
            }
        }
        if !backlog.is_empty() && self.backlog.is_none() {
            // History is read in its order, so that a fork does not claim its parent's events.
            let recent = (Time::now().0 - 5 * Time::MINUTE) * 1_000_000;
            backlog.extend(live.extract_if(.., |file| file.stamp.modified_ns < recent));
            self.note_read(&backlog);
            self.start_backlog(backlog);
        }
        self.note_read(&live);
        let threads = if self.backlog.is_some() {
            Threads::OneBesideBacklog
        } else {
            Threads::One
        };
        let summary = self
            .ingest
            .read_on(threads, &mut self.store, live, &self.stopper.1)?;
        if summary.bytes > 0 {
            self.busy_until = Instant::now() + BUSY_TIME;
        }
        self.absorb(summary);
        Ok(())
    }

    /// `files` has the latest first.
    fn note_read(&mut self, files: &[Found]) {
        self.stamps.extend(
            files
                .iter()
                .map(|file| (path_key(&file.path), file.stamp.digest())),
        );
        for file in files.iter().take(MAX_POLLED).rev() {
            self.polled.retain(|(_, path)| *path != file.path);
            self.polled.push((file.agent, file.path.clone()));
        }
        self.polled
            .drain(..self.polled.len().saturating_sub(MAX_POLLED));
    }

    fn start_backlog(&mut self, files: Vec<Found>) {
        let (ingest, Stopper(sender, progress)) = (self.ingest.clone(), self.stopper());
        self.backlog = Some(thread::spawn(move || {
            let summary = Store::open(&ingest.home).and_then(|mut store| {
                store
                    .remove_unused_text()
                    .map_err(|error| store.explain(error))?;
                ingest.read(&mut store, files, &progress)
            });
            let _ = sender.send(Message::BacklogDone(summary));
        }));
    }

    fn finish_backlog(&mut self, summary: Result<Summary>) -> Result<()> {
        self.backlog.take().map(JoinHandle::join);
        self.next_listing = Instant::now();
        self.stamps = self.ingest.stamps(&self.store)?;
        crate::os::release_memory();
        let summary = summary?;
        if summary.added.events > 0 {
            info!(
                "caught up: {} new events from {} files",
                summary.added.events, summary.files
            );
        }
        self.absorb(summary);
        Ok(())
    }

    fn absorb(&mut self, summary: Summary) {
        for unreadable in summary.unreadable {
            // Without a stamp, the next listing tries it again.
            if self
                .store
                .checkpoint(&unreadable.path)
                .is_ok_and(|saved| saved.is_none_or(|saved| saved.failure.is_none()))
            {
                self.stamps.remove(&path_key(&unreadable.path));
                self.polled.retain(|(_, path)| *path != unreadable.path);
            }
            self.report(unreadable);
        }
        if let Some(path) = summary.damaged_file.filter(|path| {
            self.reported.insert(Unreadable {
                path: path.clone(),
                cause: String::new(),
            })
        }) {
            let count = summary
                .problems
                .count(|problem| *problem == Problem::Damaged);
            let lines = crate::present::format::counted(count, "damaged line");
            warn!(
                "skipped {lines}, the first in {}; `argos doctor` lists them",
                path.display()
            );
        }
    }

    fn report(&mut self, unreadable: Unreadable) {
        if !self.reported.contains(&unreadable) {
            warn!("{unreadable}");
            self.reported.insert(unreadable);
        }
    }

    fn recover(&mut self, error: &anyhow::Error) {
        let message = format!("{error:#}");
        if self.failure.as_ref() != Some(&message) {
            warn!("{message}. argos tries again by itself");
        }
        self.failure = Some(message);
        // A connection that was opened while the file was read-only stays so.
        if let Ok(store) = Store::open(&self.ingest.home) {
            self.store = store;
        }
        self.stamps = self.ingest.stamps(&self.store).unwrap_or_default();
        self.polled.clear();
        self.next_listing = Instant::now() + RETRY_INTERVAL;
    }

    /// Takes up a changed `config.toml`. Returns whether the settings changed.
    fn reload(&mut self) -> bool {
        let home = &self.ingest.home;
        let stamp = config_stamp(home);
        // An editor empties or removes the file for a moment, and the defaults exclude nothing.
        let is_settled = || {
            thread::sleep(Duration::from_millis(100));
            config_stamp(home) == stamp
        };
        if stamp == self.config_stamp || !is_settled() {
            return false;
        }
        self.config_stamp = stamp;
        match Config::load(home).and_then(|config| {
            crate::sinks::check(home, &config)
                .and(Ingest::new(home, &config))
                .map(|ingest| (ingest, config))
        }) {
            Ok((ingest, config)) => {
                info!(
                    "took up the new settings in {}",
                    home.config_file().display()
                );
                self.stamps = ingest.stamps(&self.store).unwrap_or_default();
                self.hints = Hints::new(config.watch.file_events, self.stopper.0.clone());
                (self.ingest, self.config, self.next_listing) = (ingest, config, Instant::now());
                self.polled.clear();
                true
            }
            Err(error) => {
                warn!("{error:#}. The old settings stay in force");
                false
            }
        }
    }
}

fn config_stamp(home: &Home) -> Vec<Option<Stamp>> {
    let files = crate::team::settings_files(home)
        .into_iter()
        .chain([home.config_file()]);
    files
        .map(|path| {
            std::fs::metadata(path)
                .ok()
                .map(|metadata| Stamp::of(&metadata))
        })
        .collect()
}
