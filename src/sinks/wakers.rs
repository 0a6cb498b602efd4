//! Tells a watcher's consumers that there may be new events.

use std::sync::mpsc::SyncSender;

/// One for each consumer's thread. Dropping them stops the threads.
pub struct Wakers(pub Vec<SyncSender<()>>);

impl Wakers {
    pub fn wake(&self) {
        for waker in &self.0 {
            // A full channel has a wake-up waiting already.
            _ = waker.try_send(());
        }
    }
}
