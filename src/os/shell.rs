//! A command line of the user's own, run as an agent would run it.

use std::io::{self, Write};
use std::process::{Child, Command, Stdio};

/// Starts it with this on its stdin, and with a pipe as its stdout.
pub fn start_in_shell(line: &str, input: String) -> io::Result<Child> {
    let [shell, option] = if cfg!(unix) {
        ["/bin/sh", "-c"]
    } else if std::env::var_os("MSYSTEM").is_some() {
        ["sh", "-c"]
    } else {
        ["powershell", "-Command"]
    };
    let mut child = Command::new(shell)
        .args([option, line])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // The command need not read it.
        std::thread::spawn(move || stdin.write_all(input.as_bytes()));
    }
    Ok(child)
}
