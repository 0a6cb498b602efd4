//! Locks between argos processes. The system releases one when its holder dies, so none goes stale.

use std::fs::{File, TryLockError};

use anyhow::{Context, Result};

use crate::os::Home;

/// Held until it is dropped.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// `None` if another process or thread holds the lock.
    pub fn try_take(home: &Home, name: &str) -> Result<Option<Lock>> {
        let file = open(home, name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error)
                .with_context(|| format!("cannot lock a file in {}", home.argos.display())),
        }
    }

    pub fn wait(home: &Home, name: &str) -> Result<Lock> {
        let file = open(home, name)?;
        file.lock()?;
        Ok(Lock { _file: file })
    }

    /// Looks without taking the lock from another onlooker.
    pub fn is_held(home: &Home, name: &str) -> bool {
        let file = File::open(home.argos.join(format!("locks/{name}")));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

fn open(home: &Home, name: &str) -> Result<File> {
    home.create()?;
    let folder = home.argos.join("locks");
    let opened = crate::os::private_dir(&folder)
        .and_then(|()| crate::os::private_file().open(folder.join(name)));
    opened.with_context(|| {
        format!(
            "cannot write to {}. Give this user write access, and check that the disk has room",
            folder.display()
        )
    })
}
