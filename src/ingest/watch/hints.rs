//! The system's file events, for the roots that exist.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::Sender;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tracing::warn;

use super::Message;
use crate::source::{Root, Stamp};

pub struct Hints {
    watcher: Option<RecommendedWatcher>,
    /// Each watched root, with the inode that it had: a root that was replaced needs a new watch.
    watched: Vec<(PathBuf, u64)>,
    failed: Arc<AtomicBool>,
}

impl Hints {
    pub fn new(enabled: bool, sender: Sender<Message>) -> Hints {
        let failed = Arc::new(AtomicBool::new(false));
        let failed_later = failed.clone();
        let forward = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if event.need_rescan() => drop(sender.send(Message::EventsLost)),
            Ok(event) => event
                .paths
                .into_iter()
                .for_each(|path| drop(sender.send(Message::Changed(path)))),
            Err(error) => {
                report(&failed_later, &error);
                let _ = sender.send(Message::EventsLost);
            }
        };
        // By default our own reads would be events too.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = enabled.then(|| {
            RecommendedWatcher::new(forward, config)
                .inspect_err(|error| report(&failed, error))
                .ok()
        });
        Hints {
            watcher: watcher.flatten(),
            watched: Vec::new(),
            failed,
        }
    }

    pub fn watch(&mut self, roots: &[Root]) {
        let Some(watcher) = &mut self.watcher else {
            return;
        };
        let folders = roots.iter().filter_map(|root| {
            Some((
                root.path.clone(),
                Stamp::of(
                    &root
                        .path
                        .metadata()
                        .ok()
                        .filter(|metadata| metadata.is_dir())?,
                )
                .inode,
            ))
        });
        let before = std::mem::take(&mut self.watched);
        for folder in folders {
            if before.contains(&folder)
                || watcher
                    .watch(&folder.0, RecursiveMode::Recursive)
                    .inspect_err(|error| report(&self.failed, error))
                    .is_ok()
            {
                self.watched.push(folder);
            }
        }
    }

    /// Whether events can be expected for every root.
    pub fn are_complete(&self) -> bool {
        self.watcher.is_some() && !self.failed.load(Relaxed)
    }
}

/// Whether the system would give events for these roots now.
pub fn check_file_events(roots: &[Root]) -> notify::Result<()> {
    let mut watcher = notify::recommended_watcher(|_| ())?;
    let mut folders = roots.iter().filter(|root| root.path.is_dir());
    folders.try_for_each(|root| watcher.watch(&root.path, RecursiveMode::Recursive))
}

fn report(failed: &AtomicBool, error: &notify::Error) {
    if !failed.swap(true, Relaxed) {
        let step = match error.kind {
            notify::ErrorKind::MaxFilesWatch => {
                ". Raise fs.inotify.max_user_watches to get them back"
            }
            _ => "",
        };
        warn!("some file events are not available ({error}), so argos polls instead{step}");
    }
}
