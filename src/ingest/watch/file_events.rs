//! The system's file events, for the roots that exist.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::Sender;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tracing::warn;

use super::inbox::Message;
use crate::config::WatchSettings;
use crate::source::{FileStamp, Root, is_database};

pub struct FileEvents {
    watcher: Option<RecommendedWatcher>,
    watched: Vec<Folder>,
    /// Once set, it stays so: the system does not say when it has recovered.
    has_failed: Arc<AtomicBool>,
}

/// A root with its inode, since a root that was replaced needs a new watch.
#[derive(PartialEq)]
struct Folder {
    path: PathBuf,
    inode: u64,
    mode: RecursiveMode,
}

impl Folder {
    /// A shallow root may lie above thousands of folders that hold no transcript. A database is
    /// watched through its folder, where its `-wal` comes and goes.
    fn of(root: &Root) -> Option<Folder> {
        let mut path = root.path.as_path();
        if is_database(path) && !path.is_dir() {
            path = path.parent()?;
        }
        let metadata = path.metadata().ok().filter(|found| found.is_dir())?;
        Some(Folder {
            path: path.into(),
            inode: FileStamp::of(&metadata).inode,
            mode: match root.depth {
                0 | 1 => RecursiveMode::NonRecursive,
                _ => RecursiveMode::Recursive,
            },
        })
    }

    /// Those of the roots that exist. A shallow watch would replace a deep one that covers it.
    fn all(roots: &[Root]) -> Vec<Folder> {
        let folders = || roots.iter().filter_map(Folder::of);
        let deep: Vec<_> = folders().filter(Folder::is_deep).collect();
        let is_covered = |folder: &Folder| deep.iter().any(|it| folder.path.starts_with(&it.path));
        folders()
            .filter(|folder| folder.is_deep() || !is_covered(folder))
            .collect()
    }

    fn is_deep(&self) -> bool {
        self.mode == RecursiveMode::Recursive
    }
}

impl FileEvents {
    pub fn new(settings: &WatchSettings, sender: Sender<Message>) -> FileEvents {
        let mut events = FileEvents {
            watcher: None,
            watched: Vec::new(),
            has_failed: Arc::default(),
        };
        if !settings.file_events {
            return events;
        }
        let has_failed = events.has_failed.clone();
        let forward = move |event| forward(event, &sender, &has_failed);
        // By default our own reads would be events too.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        match RecommendedWatcher::new(forward, config) {
            Ok(watcher) => events.watcher = Some(watcher),
            Err(error) => fall_back_to_polling(&events.has_failed, &error),
        }
        events
    }

    pub fn watch(&mut self, roots: &[Root]) {
        let Some(watcher) = &mut self.watcher else {
            return;
        };
        let before = std::mem::take(&mut self.watched);
        for folder in Folder::all(roots) {
            if !before.contains(&folder)
                && let Err(error) = watcher.watch(&folder.path, folder.mode)
            {
                fall_back_to_polling(&self.has_failed, &error);
            } else {
                self.watched.push(folder);
            }
        }
    }

    /// Whether events can be expected for every root.
    pub fn are_complete(&self) -> bool {
        self.watcher.is_some() && !self.has_failed.load(Relaxed)
    }
}

/// Whether the system would give events for these roots now.
pub fn check_file_events(roots: &[Root]) -> notify::Result<()> {
    let mut watcher = notify::recommended_watcher(|_| ())?;
    for folder in Folder::all(roots) {
        watcher.watch(&folder.path, folder.mode)?;
    }
    Ok(())
}

fn forward(
    event: notify::Result<notify::Event>,
    sender: &Sender<Message>,
    has_failed: &AtomicBool,
) {
    let send = |message| _ = sender.send(message);
    match event {
        Ok(event) if event.need_rescan() => send(Message::EventsLost),
        Ok(event) => {
            for path in event.paths {
                send(Message::Changed(path));
            }
        }
        Err(error) => {
            fall_back_to_polling(has_failed, &error);
            send(Message::EventsLost);
        }
    }
}

fn fall_back_to_polling(has_failed: &AtomicBool, error: &notify::Error) {
    if !has_failed.swap(true, Relaxed) {
        let fix = match error.kind {
            notify::ErrorKind::MaxFilesWatch => {
                ". Raise fs.inotify.max_user_watches to get them back"
            }
            _ => "",
        };
        warn!("some file events are not available ({error}), so argos polls instead{fix}");
    }
}
