//! One process reads transcripts at a time, and each reader obeys the settings as they are now.
#![cfg(unix)]

use std::fs::{self, File};
use std::io::Read;
use std::os::fd::FromRawFd;
use std::process::Stdio;
use std::ptr::null_mut;

use crate::support::*;

fn prompts(events: &[serde_json::Value]) -> Vec<serde_json::Value> {
    fields(events, "prompt", "text")
}

/// A home with one prompt stored and another that is not.
fn one_behind() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    sandbox.save(claude.prompt("Stored"));
    sandbox.run(&["backfill"]);
    sandbox.save(claude.prompt("New"));
    sandbox
}

/// A pseudo-terminal.
struct Terminal {
    screen: File,
    device: File,
}

impl Terminal {
    fn new() -> Terminal {
        let mut screen = 0;
        let mut device = 0;
        // SAFETY: openpty fills both descriptors, which nothing else owns, and takes null for the rest.
        unsafe {
            let result =
                libc::openpty(&mut screen, &mut device, null_mut(), null_mut(), null_mut());
            assert_eq!(result, 0);
            libc::fcntl(screen, libc::F_SETFL, libc::O_NONBLOCK);
            Terminal {
                screen: File::from_raw_fd(screen),
                device: File::from_raw_fd(device),
            }
        }
    }

    #[track_caller]
    fn shows(&mut self, text: &str) {
        let mut drawn = Vec::new();
        eventually(&format!("the terminal shows {text:?}"), || {
            let _ = self.screen.read_to_end(&mut drawn);
            String::from_utf8_lossy(&drawn).contains(text)
        });
    }
}

#[test]
fn a_report_and_a_backfill_wait_for_the_reader_and_show_its_progress() {
    for command in ["usage", "backfill"] {
        let sandbox = one_behind();
        let reader = sandbox.hold_lock("reader");
        let mut terminal = Terminal::new();
        let mut waiting = sandbox
            .command(&[command])
            .env("TERM", "xterm")
            .stdout(Stdio::null())
            .stderr(terminal.device.try_clone().unwrap())
            .spawn()
            .unwrap();
        terminal.shows("Waiting for another argos");
        let headway = r#"{"activity":"Reading","done":3000000,"total":7000000}"#;
        sandbox.write(".argos/locks/reader", headway);
        terminal.shows("3.00 MB of 7.00 MB");
        assert_eq!(prompts(&sandbox.stored_events()), ["Stored"]);
        drop(reader);
        assert!(waiting.wait().unwrap().success());
        assert_eq!(prompts(&sandbox.stored_events()), ["Stored", "New"]);
    }
}

#[test]
fn with_nothing_new_a_report_needs_no_lock() {
    let sandbox = one_behind();
    sandbox.run(&["backfill"]);
    let _reader = sandbox.hold_lock("reader");
    let mut report = sandbox.command(&["usage"]);
    report.stdout(Stdio::null());
    assert_eq!(sandbox.start(report).ends(), Some(0));
}

#[test]
fn a_status_line_reads_only_while_nobody_else_does() {
    let sandbox = one_behind();
    let reader = sandbox.hold_lock("reader");
    let mut line = sandbox.command(&["statusline"]);
    line.stdout(Stdio::null());
    assert_eq!(sandbox.start(line).ends(), Some(0));
    assert_eq!(prompts(&sandbox.stored_events()), ["Stored"]);
    drop(reader);
    sandbox.run(&["statusline"]);
    assert_eq!(prompts(&sandbox.stored_events()), ["Stored", "New"]);
}

#[test]
fn a_status_line_leaves_a_backlog_to_one_process_that_ships_nothing() {
    let sandbox = Sandbox::new();
    let receiver = Receiver::start(|_| 200);
    sandbox.configure(&format!(
        "[[sink]]\nname = 'a'\ntype = 'http'\nurl = '{}'\n",
        receiver.url
    ));
    for number in 0..300 {
        sandbox.save(Claude::new(number).prompt("Old"));
    }
    let another = sandbox.hold_lock("detached-catch-up");
    sandbox.run(&["statusline"]);
    assert_eq!(sandbox.stored_events().len(), 0);
    drop(another);

    sandbox.run(&["statusline"]);
    sandbox.comes_to_hold("Old");
    let _after_its_end = sandbox.hold_lock("detached-catch-up");
    let events = sandbox.stored_events();
    assert_eq!(prompts(&events).len(), 300);
    assert_eq!(sandbox.json(&["status"])["sinks"][0]["lag"], events.len());
}

#[test]
fn a_watcher_that_finds_the_lock_taken_reads_afterwards() {
    let sandbox = one_behind();
    let reader = sandbox.hold_lock("reader");
    let watcher = sandbox.watch();
    // It logs this in the step that has found the new line.
    std::os::unix::fs::symlink("..", sandbox.path(".claude/projects/loop")).unwrap();
    watcher.logs("symlink loop");
    assert_eq!(prompts(&sandbox.stored_events()), ["Stored"]);
    drop(reader);
    sandbox.comes_to_hold("New");
}

/// Starts `command` on more than a reader can hold in memory, and keeps it from committing until
/// `has_noticed` returns after an `exclude`. The last transcript is then still to be read.
fn exclude_during_a_backlog(command: &str, has_noticed: impl Fn(&Sandbox, &Running)) {
    let sandbox = Sandbox::new();
    sandbox.run(&["backfill"]);
    let mut random = fastrand::Rng::with_seed(1);
    let session = |number, folder: &str, prompt: &str| {
        let mut claude = Claude::new(number);
        claude.cwd = folder.into();
        sandbox.save(claude.prompt(prompt));
    };
    for number in 0..300 {
        let noise: String = (0..200_000).map(|_| random.alphanumeric()).collect();
        session(number, "/work/private", &noise);
    }
    session(300, "/work/private", "Excluded in time");
    session(301, "/work/public", "Still wanted");

    let writer = rusqlite::Connection::open(sandbox.path(".argos/store.db")).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    let reader = sandbox.start(sandbox.command(&[command]));
    eventually("it reads", || {
        let label = fs::read_to_string(sandbox.path(".argos/locks/reader"));
        label.is_ok_and(|label| label.contains("Reading"))
    });
    sandbox.configure("exclude = ['/work/private']\n");
    has_noticed(&sandbox, &reader);
    drop(writer);
    sandbox.comes_to_hold("Still wanted");
    drop(reader);
    // Without the exclusion, a report shows all that is stored.
    sandbox.configure("");
    let stored = prompts(&sandbox.stored_events());
    assert!(!stored.contains(&"Excluded in time".into()));
}

#[test]
fn a_watchers_backlog_goes_on_under_new_settings() {
    exclude_during_a_backlog("watch", |_, watcher| {
        watcher.logs("took up the new settings");
    });
}

#[test]
fn a_backfill_goes_on_under_new_settings() {
    // It looks at the settings each time that it has published its progress.
    exclude_during_a_backlog("backfill", |sandbox, _| {
        let lock = sandbox.path(".argos/locks/reader");
        let published = || lock.metadata().unwrap().modified().unwrap();
        for _ in 0..4 {
            let before = published();
            eventually("it publishes again", || published() != before);
        }
    });
}
