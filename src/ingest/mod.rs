//! Reads transcripts into the store. A backfill, a watcher and the catch-up before a report all
//! take this one path. It never knows a format.

pub mod hooks;
mod inputs;
mod parallel;
pub mod pass;
mod progress;
mod reader;
mod reader_lock;
mod scan;
mod summary;
pub mod watch;

pub use inputs::{Inputs, roots};
pub use progress::Progress;
pub use reader_lock::{Activity, Headway, ReaderLock, ShowHeadway};
pub use scan::{RootCount, Scan, is_little};
pub use summary::Summary;
