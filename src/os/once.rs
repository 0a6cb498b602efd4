//! Starts a program exactly once, even if this process is killed meanwhile.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Child, Command};

/// Starts the command unless the file `receipt` exists, and makes that file. `None` if it did exist.
///
/// On Unix the new process makes the file itself, just before it becomes the program. So whenever
/// we are killed, either both happen or neither. It leads a process group of its own.
pub fn spawn_once(mut command: Command, receipt: &Path) -> io::Result<Option<Child>> {
    match make_receipt(&mut command, receipt).and_then(|()| command.spawn()) {
        Ok(child) => Ok(Some(child)),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(None),
        Err(error) => {
            // It is not there if making it was what failed.
            _ = std::fs::remove_file(receipt);
            Err(error)
        }
    }
}

#[cfg(unix)]
fn make_receipt(command: &mut Command, receipt: &Path) -> io::Result<()> {
    use std::os::unix::{ffi::OsStrExt, process::CommandExt};

    let path = std::ffi::CString::new(receipt.as_os_str().as_bytes())?;
    let flags = libc::O_WRONLY | libc::O_CREAT | libc::O_EXCL | libc::O_CLOEXEC;
    // SAFETY: `path` is a C string that the closure owns.
    let create = move || match unsafe { libc::open(path.as_ptr(), flags, 0o600) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    };
    // SAFETY: `create` allocates nothing, and `open` may be called between fork and exec.
    unsafe { command.process_group(0).pre_exec(create) };
    Ok(())
}

#[cfg(not(unix))]
fn make_receipt(_: &mut Command, receipt: &Path) -> io::Result<()> {
    std::fs::File::create_new(receipt).map(drop)
}

/// Ends a child of [`spawn_once`] that is still running, with all that it started.
pub fn end_group(mut child: Child) {
    #[cfg(unix)]
    // SAFETY: the child has not been waited for, so its id is still its own group's.
    unsafe {
        libc::killpg(child.id() as i32, libc::SIGKILL);
    }
    _ = child.kill();
    _ = child.wait();
}
