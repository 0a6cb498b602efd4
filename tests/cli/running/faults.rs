//! Each fault gets a clear message, and the watcher carries on once its cause is gone.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::*;

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn an_unreadable_file_or_root() {
    let sandbox = Sandbox::new();
    let mut hidden = Claude::new(1);
    let mut plain = Claude::new(2);
    let mut codex = Codex::new(3);
    sandbox.save(hidden.prompt("In a hidden file"));
    sandbox.save(plain.prompt("In plain sight"));
    sandbox.save(codex.prompt("In a hidden root"));
    let paths = [sandbox.path(hidden.path()), sandbox.path(".codex/sessions")];
    for path in &paths {
        set_mode(path, 0);
    }
    let watcher = sandbox.start(sandbox.obeying_modes(&["watch"]));
    sandbox.comes_to_hold("In plain sight");
    for path in &paths {
        watcher.logs(&format!(
            "cannot read {}: Permission denied (os error 13). Give this user read access",
            path.display()
        ));
        set_mode(path, 0o700);
    }
    sandbox.comes_to_hold("In a hidden file");
    sandbox.comes_to_hold("In a hidden root");
}

#[test]
fn a_symlink_loop_a_fifo_and_a_broken_zst() {
    let sandbox = Sandbox::new();
    let mut codex = Codex::new(1);
    let mut packed = Codex::new(2);
    sandbox.save(codex.prompt("Beside them"));
    let whole = zstd::encode_all(packed.prompt("Restored").take().as_bytes(), 1).unwrap();
    let broken = sandbox.write(packed.path() + ".zst", &whole[..whole.len() / 2]);
    let link = sandbox.path(".codex/sessions/2026/loop");
    let fifo = sandbox.path(".codex/sessions/rollout-fifo.jsonl");
    symlink("..", &link).unwrap();
    assert!(
        Command::new("mkfifo")
            .arg(&fifo)
            .status()
            .unwrap()
            .success()
    );
    let watcher = sandbox.watch();
    sandbox.comes_to_hold("Beside them");
    watcher.logs(&format!("{}: it is a symlink loop", link.display()));
    watcher.logs(&format!("{}: it is not a regular file", fifo.display()));
    watcher.logs(&format!("cannot read {}", broken.display()));
    fs::write(broken, whole).unwrap();
    sandbox.comes_to_hold("Restored");
    assert_eq!(
        watcher.log().matches("cannot read").count(),
        3,
        "{}",
        watcher.log()
    );
}

#[test]
fn a_read_only_store_or_folder() {
    for name in [".argos/store.db", ".argos"] {
        let sandbox = Sandbox::new();
        let mut claude = Claude::new(1);
        sandbox.run(&["backfill"]);
        sandbox.save(claude.prompt("Meanwhile"));
        set_mode(&sandbox.path(name), 0o500);
        let watcher = sandbox.start(sandbox.obeying_modes(&["watch"]));
        watcher.logs("Give this user write access");
        set_mode(&sandbox.path(name), 0o700);
        sandbox.comes_to_hold("Meanwhile");
    }
}

#[test]
fn a_busy_store() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    sandbox.run(&["backfill"]);
    let holder = rusqlite::Connection::open(sandbox.path(".argos/store.db")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    sandbox.save(claude.prompt("Meanwhile"));
    let watcher = sandbox.watch();
    watcher.logs("Close the program that holds it");
    drop(holder);
    sandbox.comes_to_hold("Meanwhile");
    watcher.logs("works again");
}

/// Holds that reports answer with one note and without what is new, and that `backfill` fails.
#[track_caller]
fn reports_answer_from_what_is_stored(run: impl Fn(&[&str]) -> Ran, stored: &[Value]) {
    let ran = run(&["events"]);
    assert_eq!(ndjson(&ran.stdout), stored, "{}", ran.stderr);
    for command in ["events", "usage", "sessions", "status"] {
        let ran = run(&[command]);
        assert_eq!(ran.code, Some(0), "{command}: {}", ran.stderr);
        assert_eq!(ran.stderr.lines().count(), 1, "{command}: {}", ran.stderr);
        assert!(ran.stderr.contains("from what is stored"), "{}", ran.stderr);
    }
    for arguments in [&["--no-sync", "usage"][..], &["statusline"], &["doctor"]] {
        let ran = run(arguments);
        assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
    }
    assert_eq!(run(&["backfill"]).code, Some(1));
}

#[test]
fn reports_on_a_read_only_store_or_folder() {
    for name in [".argos/store.db", ".argos"] {
        let sandbox = Sandbox::new();
        let mut claude = Claude::new(1);
        claude.turn("Stored", "ok");
        sandbox.save(&mut claude);
        let stored = sandbox.events();
        sandbox.save(claude.prompt("Meanwhile"));
        set_mode(&sandbox.path(name), 0o500);
        let run = |arguments: &[&str]| sandbox.obeying_modes(arguments).output().unwrap().into();
        reports_answer_from_what_is_stored(run, &stored);
        set_mode(&sandbox.path(name), 0o700);
        let ran = run(&["backfill"]);
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    }
}

/// A small file system at `~/.argos`, which exists for as long as its first process does.
struct SmallDisk<'a> {
    sandbox: &'a Sandbox,
    process: Running,
}

impl SmallDisk<'_> {
    fn new(sandbox: &Sandbox) -> SmallDisk<'_> {
        fs::create_dir(sandbox.path(".argos")).unwrap();
        let script =
            "mount -t tmpfs -o size=40m,mode=700 none .argos && echo mounted >&2 && exec sleep 600";
        let process = sandbox.start(sandbox.program(&["unshare", "-rm", "sh", "-c", script]));
        process.logs("mounted");
        SmallDisk { sandbox, process }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let pid = self.process.child.id().to_string();
        let wrapper = ["nsenter", "--preserve-credentials", "-U", "-m", "-t", &pid];
        self.sandbox.under(&wrapper, arguments)
    }

    fn run(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// Returns the file that takes all the room.
    fn fill(&self) -> String {
        let inside = self.sandbox.path(".argos/filler");
        let filler = format!("/proc/{}/root{}", self.process.child.id(), inside.display());
        assert!(fs::write(&filler, vec![1; 40 << 20]).is_err());
        filler
    }
}

#[test]
#[ignore = "needs user namespaces: .ci/long"]
fn reports_on_a_full_disk() {
    let sandbox = Sandbox::new();
    let disk = SmallDisk::new(&sandbox);
    let mut claude = Claude::new(1);
    claude.turn("Stored", "ok");
    sandbox.save(&mut claude);
    let stored = ndjson(&disk.run(&["events"]).stdout);
    disk.fill();
    sandbox.save(claude.prompt("Meanwhile"));
    reports_answer_from_what_is_stored(|arguments| disk.run(arguments), &stored);
}

#[test]
#[ignore = "needs user namespaces: .ci/long"]
fn a_full_disk() {
    // A few lines are read at once, and many as a backlog, whose text goes to files.
    for turns in [5, 600] {
        let sandbox = Sandbox::new();
        let disk = SmallDisk::new(&sandbox);
        let watcher = sandbox.start(disk.command(&["watch"]));
        watcher.logs("No transcripts found");
        let filler = disk.fill();
        let mut claude = Claude::new(1);
        for _ in 0..turns {
            let noise: String = (0..1500).map(|_| fastrand::u32(..).to_string()).collect();
            claude.turn("Go", &noise);
        }
        sandbox.save(&mut claude);
        watcher.logs("Free some disk space");
        fs::remove_file(filler).unwrap();
        eventually("everything is stored", || {
            total(&ndjson(&disk.run(&["events", "--no-sync"]).stdout)) == claude.total()
        });
        watcher.logs("works again");
    }
}

#[test]
#[ignore = "needs user namespaces: .ci/long"]
fn exhausted_inotify_watches() {
    let sandbox = Sandbox::new();
    let mut first = Codex::new(1);
    let mut second = Codex::new(2);
    sandbox.save(first.prompt("Before"));
    let limited = [
        "unshare",
        "-r",
        "sh",
        "-c",
        "echo 1 >/proc/sys/user/max_inotify_watches && exec \"$@\"",
        "sh",
    ];
    let watcher = sandbox.start(sandbox.under(&limited, &["watch"]));
    watcher.logs("Raise fs.inotify.max_user_watches");
    sandbox.save(second.prompt("After"));
    sandbox.comes_to_hold("After");
    let doctor = Ran::from(sandbox.under(&limited, &["doctor"]).output().unwrap());
    assert!(
        doctor.stdout.contains("fs.inotify.max_user_watches"),
        "{}",
        doctor.stdout
    );
}

#[test]
#[ignore = "needs faketime: .ci/long"]
fn a_clock_that_jumps() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let clock = sandbox.write("clock", "+0");
    sandbox.configure("[watch]\nfile_events = false\n");
    // The wrapper only names the library: it would fork, and fix the offset for good.
    let library = Command::new("faketime")
        .args(["-m", "now", "printenv", "LD_PRELOAD"])
        .output()
        .unwrap()
        .stdout;
    let mut command = sandbox.command(&["watch"]);
    command
        .env("LD_PRELOAD", String::from_utf8(library).unwrap().trim())
        .env("FAKETIME_TIMESTAMP_FILE", &clock);
    command.envs(
        [
            "FAKETIME_NO_CACHE",
            "FAKETIME_DONT_FAKE_MONOTONIC",
            "NO_FAKE_STAT",
        ]
        .map(|name| (name, "1")),
    );
    let watcher = sandbox.start(command);
    for (offset, days) in [("-3y", -1000), ("+9y", 4000), ("+0", -3000)] {
        fs::write(&clock, offset).unwrap();
        claude.time_ms += days * 86_400_000;
        claude.turn(offset, "ok");
        sandbox.save(&mut claude);
        sandbox.comes_to_hold(offset);
    }
    watcher.logs("the clock jumped");
    eventually("every request is counted once", || {
        total(&sandbox.stored_events()) == claude.total()
    });
}
