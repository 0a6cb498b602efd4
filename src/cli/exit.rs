//! How a command ends.

use std::io;
use std::process::ExitCode;

pub fn exit_code(is_well: bool) -> ExitCode {
    if is_well {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// Whether the reader of our output has left, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let from_json = || cause.downcast_ref::<serde_json::Error>()?.io_error_kind();
        cause
            .downcast_ref::<io::Error>()
            .map(io::Error::kind)
            .or_else(from_json)
            == Some(io::ErrorKind::BrokenPipe)
    })
}
