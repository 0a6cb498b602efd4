//! Locks between argos processes. The system releases one when its holder dies, so none goes stale.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::diagnostic::Diagnostic;
use super::files::{private_dir, private_file};
use super::home::Home;

/// Held until it is dropped.
pub struct Lock {
    file: File,
}

impl Lock {
    /// `None` if another process or thread holds the lock.
    pub fn try_take(home: &Home, name: &str) -> Result<Option<Lock>> {
        let file = open(home, name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock { file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(cannot_lock(home, &error)),
        }
    }

    pub fn wait(home: &Home, name: &str) -> Result<Lock> {
        let file = open(home, name)?;
        file.lock().map_err(|error| cannot_lock(home, &error))?;
        Ok(Lock { file })
    }

    /// Looks without taking the lock from another onlooker.
    pub fn is_held(home: &Home, name: &str) -> bool {
        let file = File::open(folder(home).join(name));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Leaves a short text in the lock's file, for those who find it held.
    pub fn set_label(&self, label: &str) -> io::Result<()> {
        let mut file = &self.file;
        file.rewind()?;
        file.write_all(label.as_bytes())?;
        file.set_len(label.len() as u64)
    }

    pub fn has_label(&self) -> bool {
        self.file.metadata().is_ok_and(|file| file.len() > 0)
    }

    /// The latest label. `None` where a locked file cannot be read, as on Windows.
    pub fn label(home: &Home, name: &str) -> Option<String> {
        fs::read_to_string(folder(home).join(name)).ok()
    }
}

impl Drop for Lock {
    /// Closing the file is not enough while a child that is just being started shares it.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

fn folder(home: &Home) -> PathBuf {
    home.argos.join("locks")
}

fn open(home: &Home, name: &str) -> Result<File> {
    home.create()?;
    let folder = folder(home);
    let opened = private_dir(&folder).and_then(|()| private_file().open(folder.join(name)));
    opened.map_err(|error| {
        let what = format!("cannot write to {}: {error}", folder.display());
        let fix = "Give this user write access, and check that the disk has room";
        Diagnostic::problem(what, fix).into()
    })
}

fn cannot_lock(home: &Home, error: &io::Error) -> anyhow::Error {
    let what = format!("cannot lock a file in {}: {error}", folder(home).display());
    Diagnostic::problem(what, "Set ARGOS_HOME to a folder on a local disk").into()
}
