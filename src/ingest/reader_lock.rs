//! One process reads transcripts at a time, and tells those who wait how far it is.

use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::inputs::{Inputs, total_size};
use super::progress::Progress;
use super::summary::Summary;
use crate::os::lock::Lock;
use crate::os::{Home, with_ticks};
use crate::source::SourceFile;
use crate::store::Store;

const NAME: &str = "reader";

/// How far a long piece of work has come, in this process or in the one that it waits for.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Headway {
    pub activity: Activity,
    pub done: u64,
    pub total: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Activity {
    /// For a holder that does not say what it does.
    #[default]
    Waiting,
    /// It is measured in bytes.
    Reading,
    Migrating,
    /// It has no measure.
    Upkeep,
}

/// Gets the headway of long work, from any thread.
pub type ShowHeadway<'a> = &'a (dyn Fn(Headway) + Sync);

/// Held until it is dropped.
pub struct ReaderLock(Lock);

impl ReaderLock {
    pub fn try_take(home: &Home) -> Result<Option<ReaderLock>> {
        Ok(Lock::try_take(home, NAME)?.map(ReaderLock))
    }

    pub fn wait(home: &Home) -> Result<ReaderLock> {
        Lock::wait(home, NAME).map(ReaderLock)
    }

    /// Waits, and meanwhile shows the holder's headway.
    pub fn wait_showing(home: &Home, show: ShowHeadway) -> Result<ReaderLock> {
        match ReaderLock::try_take(home)? {
            Some(lock) => Ok(lock),
            None => with_ticks(
                || show(ReaderLock::headway(home)),
                || ReaderLock::wait(home),
            ),
        }
    }

    pub fn is_held(home: &Home) -> bool {
        Lock::is_held(home, NAME)
    }

    /// What the holder last published.
    pub fn headway(home: &Home) -> Headway {
        let label = Lock::label(home, NAME).unwrap_or_default();
        let mut values = serde_json::Deserializer::from_str(&label).into_iter();
        values.next().and_then(Result::ok).unwrap_or_default()
    }

    /// Tells those who wait. It feeds only their progress bars, so a failure does not matter.
    pub fn publish(&self, headway: Headway) {
        if let Ok(label) = serde_json::to_string(&headway) {
            let _ = self.0.set_label(&label);
        }
    }

    /// Reads `files`. Ten times a second, it publishes the headway and gives it to `tick`.
    pub fn read(
        &self,
        inputs: &Inputs,
        store: &mut Store,
        files: Vec<SourceFile>,
        progress: &Progress,
        mut tick: impl FnMut(Headway) + Send,
    ) -> Result<Summary> {
        let total = total_size(&files);
        let publish = || {
            let headway = Headway {
                activity: Activity::Reading,
                done: progress.done.load(Relaxed).min(total),
                total,
            };
            self.publish(headway);
            tick(headway);
        };
        with_ticks(publish, || inputs.read(store, files, progress))
    }

    /// Opens the store, and publishes and shows the headway of its migration.
    pub fn migrate(&self, home: &Home, show: ShowHeadway) -> Result<Store> {
        Store::open_with_progress(home, &|done, total| {
            let headway = Headway {
                activity: Activity::Migrating,
                done,
                total,
            };
            self.publish(headway);
            show(headway);
        })
    }
}

impl Drop for ReaderLock {
    /// Clears the headway, which would otherwise pass for the next holder's.
    fn drop(&mut self) {
        if self.0.has_label() {
            let _ = self.0.set_label("");
        }
    }
}
