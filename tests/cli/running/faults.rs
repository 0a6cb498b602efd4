//! Each fault gets a clear message, and the watcher carries on once its cause is gone.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use crate::support::*;

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// Root would otherwise read and write anything.
fn watch_obeying_modes(sandbox: &Sandbox) -> Running {
    let as_root = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"];
    sandbox.start(sandbox.under(
        if argos::os::user_id() == 0 {
            &as_root
        } else {
            &[]
        },
        &["watch"],
    ))
}

#[test]
fn an_unreadable_file_or_root() {
    let (sandbox, mut hidden, mut plain, mut codex) = (
        Sandbox::new(),
        Claude::new(1),
        Claude::new(2),
        Codex::new(3),
    );
    sandbox.save(hidden.prompt("In a hidden file"));
    sandbox.save(plain.prompt("In plain sight"));
    sandbox.save(codex.prompt("In a hidden root"));
    let paths = [sandbox.path(hidden.path()), sandbox.path(".codex/sessions")];
    paths.iter().for_each(|path| set_mode(path, 0));
    let watcher = watch_obeying_modes(&sandbox);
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
    let (sandbox, mut codex, mut packed) = (Sandbox::new(), Codex::new(1), Codex::new(2));
    sandbox.save(codex.prompt("Beside them"));
    let whole = zstd::encode_all(packed.prompt("Restored").take().as_bytes(), 1).unwrap();
    let broken = sandbox.write(packed.path() + ".zst", &whole[..whole.len() / 2]);
    let (link, fifo) = (
        sandbox.path(".codex/sessions/2026/loop"),
        sandbox.path(".codex/sessions/rollout-fifo.jsonl"),
    );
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
        let (sandbox, mut claude) = (Sandbox::new(), Claude::new(1));
        sandbox.run(&["backfill"]);
        sandbox.save(claude.prompt("Meanwhile"));
        set_mode(&sandbox.path(name), 0o500);
        let watcher = watch_obeying_modes(&sandbox);
        watcher.logs("Give this user write access");
        set_mode(&sandbox.path(name), 0o700);
        sandbox.comes_to_hold("Meanwhile");
    }
}

#[test]
fn a_busy_store() {
    let (sandbox, mut claude) = (Sandbox::new(), Claude::new(1));
    sandbox.run(&["backfill"]);
    let holder = rusqlite::Connection::open(sandbox.path(".argos/store.db")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    sandbox.save(claude.prompt("Meanwhile"));
    let watcher = sandbox.watch();
    watcher.logs("Close the program that holds it");
    drop(holder);
    sandbox.comes_to_hold("Meanwhile");
    watcher.logs("the store works again");
}

#[test]
#[ignore = "needs user namespaces: .ci/long"]
fn a_full_disk() {
    let (sandbox, mut claude) = (Sandbox::new(), Claude::new(1));
    fs::create_dir(sandbox.path(".argos")).unwrap();
    let mount = "mount -t tmpfs -o size=40m,mode=700 none .argos && exec \"$@\"";
    let watcher =
        sandbox.start(sandbox.under(&["unshare", "-rm", "sh", "-c", mount, "sh"], &["watch"]));
    watcher.logs("No transcripts found");
    let pid = watcher.child.id().to_string();
    let stored = || {
        let wrapper = ["nsenter", "--preserve-credentials", "-U", "-m", "-t", &pid];
        ndjson(
            &Ran::from(
                sandbox
                    .under(&wrapper, &["events", "--no-sync"])
                    .output()
                    .unwrap(),
            )
            .stdout,
        )
    };
    let filler = format!(
        "/proc/{pid}/root{}",
        sandbox.path(".argos/filler").display()
    );
    // A few lines are read at once, and many as a backlog, whose text goes to files.
    for (round, turns) in [(1, 5), (2, 600)] {
        assert!(fs::write(&filler, vec![1; 40 << 20]).is_err());
        (0..turns).for_each(|_| {
            claude.turn(
                "Go",
                &(0..1500)
                    .map(|_| fastrand::u32(..).to_string())
                    .collect::<String>(),
            )
        });
        sandbox.save(&mut claude);
        eventually("it says so", || {
            watcher.log().matches("Free some disk space").count() >= round
        });
        fs::remove_file(&filler).unwrap();
        eventually("everything is stored", || {
            total(&stored()) == claude.total()
        });
        eventually("it says so", || {
            watcher.log().matches("works again").count() >= round
        });
    }
}

#[test]
#[ignore = "needs user namespaces: .ci/long"]
fn exhausted_inotify_watches() {
    let (sandbox, mut first, mut second) = (Sandbox::new(), Codex::new(1), Codex::new(2));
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
    let (sandbox, mut claude) = (Sandbox::new(), Claude::new(1));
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
