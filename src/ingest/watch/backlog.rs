//! Reads much on other threads, so that live sessions need not wait for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::Sender;
use std::thread::{self, JoinHandle};

use anyhow::Result;

use super::inbox::Message;
use crate::ingest::inputs::Inputs;
use crate::ingest::progress::Progress;
use crate::ingest::reader_lock::ReaderLock;
use crate::ingest::summary::Summary;
use crate::source::SourceFile;
use crate::store::Store;

pub struct Backlog {
    /// The watcher's live steps share it.
    pub lock: Arc<ReaderLock>,
    progress: Arc<Progress>,
    is_done: Arc<AtomicBool>,
    thread: JoinHandle<Result<Summary>>,
}

impl Backlog {
    pub fn start(
        inputs: Inputs,
        files: Vec<SourceFile>,
        lock: Arc<ReaderLock>,
        sender: Sender<Message>,
    ) -> Backlog {
        let progress = Arc::<Progress>::default();
        let is_done = Arc::<AtomicBool>::default();
        let thread = thread::spawn({
            let lock = lock.clone();
            let progress = progress.clone();
            let is_done = is_done.clone();
            move || {
                let summary = Store::open(&inputs.home)
                    .and_then(|mut store| lock.read(&inputs, &mut store, files, &progress, |_| ()));
                is_done.store(true, SeqCst);
                let _ = sender.send(Message::Wake);
                summary
            }
        });
        Backlog {
            lock,
            progress,
            is_done,
            thread,
        }
    }

    pub fn is_done(&self) -> bool {
        self.is_done.load(SeqCst)
    }

    /// Ends it, if it still runs. What it has not committed is found again by the next listing.
    pub fn finish(self) -> Result<Summary> {
        self.progress.stop.store(true, SeqCst);
        self.thread.join().expect("a panic aborts")
    }
}
