//! A watcher whose store or binary is replaced under it.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::support::*;

const ARGOS: &str = env!("CARGO_BIN_EXE_argos");

fn shell(sandbox: &Sandbox, script: &str) {
    let status = sandbox.program(&["sh", "-c", script]).status().unwrap();
    assert!(status.success(), "{script}");
}

#[test]
fn it_starts_anew_on_a_store_that_was_replaced_or_removed() {
    for replace in [
        "mv .argos old && cp -a backup .argos",
        "mv .argos old",
        "mkdir old && mv .argos/store.db* old && cp backup/store.db .argos",
    ] {
        let sandbox = Sandbox::new();
        let mut claude = Claude::new(1);
        sandbox.save(claude.prompt("Backed up"));
        sandbox.run(&["backfill"]);
        shell(&sandbox, "cp -a .argos backup");
        let watcher = sandbox.watch();
        sandbox.save(claude.prompt("Before"));
        sandbox.comes_to_hold("Before");

        shell(&sandbox, replace);
        watcher.logs("was replaced or removed");
        sandbox.save(claude.prompt("After"));
        sandbox.comes_to_hold("After");
        assert_eq!(
            fields(&sandbox.stored_events(), "prompt", "text"),
            ["Backed up", "Before", "After"]
        );
        assert_eq!(sandbox.json(&["status"])["watcher_running"], true);
        let old_wal = fs::read(sandbox.path("old/store.db-wal")).unwrap_or_default();
        assert_eq!(old_wal.len(), 0, "{replace}");
    }
}

#[test]
fn a_follower_reads_only_while_no_watcher_does() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    sandbox.save(claude.prompt("Before"));
    let watcher = sandbox.pretend_to_watch();
    let mut command = sandbox.command(&["events", "--follow"]);
    command.stdout(Stdio::null());
    let _follower = sandbox.start(command);
    sandbox.comes_to_hold("Before");
    sandbox.save(claude.prompt("After"));
    assert_eq!(
        fields(&sandbox.stored_events(), "prompt", "text"),
        ["Before"]
    );
    drop(watcher);
    sandbox.comes_to_hold("After");
}

/// Points the link `argos` at a new script.
fn upgrade(sandbox: &Sandbox, name: &str, script: &str) {
    let file = sandbox.write(name, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o700)).unwrap();
    symlink(file, sandbox.path("link")).unwrap();
    fs::rename(sandbox.path("link"), sandbox.path("argos")).unwrap();
}

#[test]
fn it_restarts_into_a_new_binary_once_that_runs() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let link = sandbox.path("argos");
    symlink(ARGOS, &link).unwrap();
    let mut watcher = sandbox.start(sandbox.program(&[link.to_str().unwrap(), "watch"]));
    watcher.logs("No transcripts found");

    upgrade(&sandbox, "broken", "touch tried; exit 1");
    eventually("it tries the file", || sandbox.path("tried").exists());
    sandbox.save(claude.prompt("Still the old one"));
    sandbox.comes_to_hold("Still the old one");

    let script = format!("echo \"new $1 as $$\" >&2; exec '{ARGOS}' \"$@\"");
    upgrade(&sandbox, "whole", &script);
    watcher.logs(&format!("new watch as {}", watcher.child.id()));
    sandbox.save(claude.prompt("The new one"));
    sandbox.comes_to_hold("The new one");
    assert_eq!(watcher.ends_at(libc::SIGTERM), Some(0));
}

#[test]
fn it_ends_when_the_store_has_become_newer_than_its_binary() {
    let sandbox = Sandbox::new();
    let mut watcher = sandbox.watch();
    watcher.logs("No transcripts found");
    let db = rusqlite::Connection::open(sandbox.path(".argos/store.db")).unwrap();
    db.pragma_update(None, "user_version", 99).unwrap();
    sandbox.save(Claude::new(1).prompt("Too late"));
    assert_eq!(watcher.ends(), Some(1));
    watcher.logs("a newer argos wrote it");
    assert!(!sandbox.stores("Too late"));
}
