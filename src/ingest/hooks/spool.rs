//! Records that wait to be taken in: a file for each, so that no hook needs a lock.
//!
//! The folder exists only while it has records, which makes looking for them one system call.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use super::record::HookRecord;
use crate::os::Home;
use crate::os::{private_dir, private_file};

/// A file that is not a whole record by then never will be.
const WRITING_TIME: Duration = Duration::from_secs(10);

fn folder(home: &Home) -> PathBuf {
    home.argos.join("hook-notes")
}

/// Leaves a record for the next reader.
pub fn write(home: &Home, record: &HookRecord) -> io::Result<()> {
    let folder = folder(home);
    let bytes = serde_json::to_vec(record)?;
    let name = format!(
        "{:015}-{}",
        jiff::Timestamp::now().as_microsecond(),
        std::process::id()
    );
    let write = || {
        private_dir(&folder)
            .and_then(|()| private_file().open(folder.join(&name))?.write_all(&bytes))
    };
    // A reader may remove the folder between the two steps.
    write().or_else(|_| write())
}

/// The records in the order that they were left, each with its file. `None` if there is no spool.
pub fn records(home: &Home) -> Option<Vec<(PathBuf, HookRecord)>> {
    let mut paths: Vec<_> = fs::read_dir(folder(home))
        .ok()?
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort_unstable();
    let read = |path: PathBuf| {
        let record = serde_json::from_slice(&fs::read(&path).ok()?).ok();
        if record.is_none() && path.metadata().ok()?.modified().ok()?.elapsed().ok()? > WRITING_TIME
        {
            fs::remove_file(&path).ok()?;
        }
        Some((path, record?))
    };
    Some(paths.into_iter().filter_map(read).collect())
}

/// What cannot be removed is taken in again, which adds nothing.
pub fn remove(home: &Home, taken: &[PathBuf]) {
    for path in taken {
        let _ = fs::remove_file(path);
    }
    let _ = fs::remove_dir(folder(home));
}
