//! What wakes a watcher.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

pub(super) enum Message {
    Changed(PathBuf),
    EventsLost,
    /// The backlog has ended, or the watcher is to stop.
    Wake,
}

/// It outlives each watcher, so that one [`Stopper`] serves a process that starts anew.
pub struct Inbox {
    messages: Receiver<Message>,
    stopper: Stopper,
}

/// Asks a watcher to stop, from any thread.
#[derive(Clone)]
pub struct Stopper {
    sender: Sender<Message>,
    is_stopped: Arc<AtomicBool>,
}

impl Stopper {
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
        let _ = self.sender.send(Message::Wake);
    }
}

impl Default for Inbox {
    fn default() -> Inbox {
        let (sender, messages) = mpsc::channel();
        let stopper = Stopper {
            sender,
            is_stopped: Arc::default(),
        };
        Inbox { messages, stopper }
    }
}

impl Inbox {
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    pub fn is_stopped(&self) -> bool {
        self.stopper.is_stopped.load(Relaxed)
    }

    /// Sleeps between two watchers, unless it is stopped. It drops the hints, since the next
    /// watcher begins with a listing.
    pub fn sleep(&self, time: Duration) {
        let deadline = Instant::now() + time;
        while !self.is_stopped() && Instant::now() < deadline {
            self.receive(deadline);
        }
    }

    pub(super) fn sender(&self) -> Sender<Message> {
        self.stopper.sender.clone()
    }

    /// All messages, as soon as there is one. None, if the deadline comes first.
    pub(super) fn receive(&self, deadline: Instant) -> Vec<Message> {
        let patience = deadline.saturating_duration_since(Instant::now());
        let first = self.messages.recv_timeout(patience);
        first.into_iter().chain(self.messages.try_iter()).collect()
    }
}
