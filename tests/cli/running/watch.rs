//! `argos watch`.

use std::fs;
use std::io::Write;

use serde_json::json;

use crate::support::*;

#[test]
fn roots_that_appear_later_are_read_with_and_without_file_events() {
    for file_events in [true, false] {
        let sandbox = Sandbox::new();
        let mut codex = Codex::new(1);
        sandbox.configure(&format!("[watch]\nfile_events = {file_events}\n"));
        let watcher = sandbox.watch();
        watcher.logs("No transcripts found");
        // Codex keeps its file open, and macOS then reports nothing.
        let mut file = fs::File::create(sandbox.write(codex.path(), "")).unwrap();
        for prompt in ["One", "Two"] {
            file.write_all(codex.prompt(prompt).take().as_bytes())
                .unwrap();
            sandbox.comes_to_hold(prompt);
        }
    }
}

#[test]
fn a_second_watcher_says_that_one_is_running() {
    let sandbox = Sandbox::new();
    let first = sandbox.watch();
    first.logs("No transcripts found");
    let second = sandbox.try_run(&["watch"]);
    assert_eq!(second.code, Some(1));
    assert!(
        second.stderr.contains("already running"),
        "{}",
        second.stderr
    );
}

#[test]
fn backfills_beside_a_watcher_count_nothing_twice() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let _watcher = sandbox.watch();
    for _ in 0..40 {
        claude.turn("Go", "ok");
        sandbox.save(&mut claude);
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| sandbox.run(&["backfill"]));
            }
        });
    }
    let events = sandbox.stored_events();
    assert_eq!(total(&events), claude.total());
    assert_eq!(essence(&events).len(), 1 + 40 * 7);
}

#[test]
fn a_live_session_does_not_wait_for_a_backlog() {
    let sandbox = Sandbox::new();
    let mut old = Claude::new(1);
    let mut live = Codex::new(2);
    for _ in 0..600 {
        old.turn("Old", &"output ".repeat(2000));
    }
    sandbox.save(&mut old);
    sandbox.save(live.prompt("Live"));
    let mut titled = Codex::new(3);
    sandbox.save(titled.line("world_state", json!({"padding": "x".repeat(5 << 20)})));
    sandbox.write(
        ".codex/session_index.jsonl",
        json!({"id": titled.session, "thread_name": "Waits"}).to_string(),
    );
    let watcher = sandbox.watch();
    watcher.logs("caught up");
    eventually("the title follows its session", || {
        fields(&sandbox.stored_events(), "session", "title").contains(&json!("Waits"))
    });
    let prompts = fields(&sandbox.stored_events(), "prompt", "text");
    assert_eq!(prompts.len(), 601);
    assert_eq!(prompts[600], "Old");
}

#[test]
fn changed_settings_are_taken_up_and_wrong_ones_are_not() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let watcher = sandbox.watch();
    watcher.logs("No transcripts found");
    sandbox.configure("[mask]\npatterns = ['tulip']\n");
    watcher.logs("took up the new settings");
    sandbox.configure("[mask]\npatterms = []\n");
    watcher.logs("line 2: unknown field `patterms`");
    sandbox.save(claude.prompt("A tulip"));
    let is_read = || sandbox.stores("A [masked:custom]");
    eventually("the prompt is stored, masked", is_read);
    assert!(!sandbox.stores("tulip"));
}

#[cfg(unix)]
#[test]
fn a_signal_ends_it_cleanly_and_its_log_holds_no_text() {
    for signal in [libc::SIGTERM, libc::SIGINT] {
        let sandbox = Sandbox::new();
        let mut claude = Claude::new(1);
        let mut watcher = sandbox.watch();
        sandbox.append(claude.path(), "{\"type\":\"user\",\"text\":\"Whisper\n");
        sandbox.save(claude.prompt("Whisper"));
        watcher.logs("skipped 1 damaged line");
        sandbox.comes_to_hold("Whisper");
        assert_eq!(watcher.ends_at(signal), Some(0));
        assert!(!watcher.log().contains("Whisper"), "{}", watcher.log());
    }
}

#[test]
fn upkeep_follows_new_settings_without_any_new_line() {
    let sandbox = Sandbox::new();
    sandbox.save(Claude::new(1).prompt("A tulip"));
    let watcher = sandbox.watch();
    sandbox.comes_to_hold("A tulip");
    sandbox.configure("[mask]\npatterns = ['tulip']\n");
    watcher.logs("took up the new settings");
    eventually("the stored text is masked", || !sandbox.stores("tulip"));
}

#[cfg(unix)]
#[test]
fn a_clean_end_leaves_every_commit_in_the_store_file() {
    let sandbox = Sandbox::new();
    let receiver = Receiver::start(|_| 200);
    sandbox.configure(&format!(
        "[[sink]]\nname = 'a'\ntype = 'http'\nurl = '{}'\n",
        receiver.url
    ));
    sandbox.run(&["backfill"]);
    // SQLite itself empties the log only when the last connection closes.
    let other = rusqlite::Connection::open(sandbox.path(".argos/store.db")).unwrap();
    other.execute_batch("PRAGMA user_version").unwrap();
    let wal_size = || {
        sandbox
            .path(".argos/store.db-wal")
            .metadata()
            .unwrap()
            .len()
    };

    let mut claude = Claude::new(1);
    sandbox.save(claude.prompt("One"));
    sandbox.run(&["backfill"]);
    assert_eq!(wal_size(), 0);

    let mut watcher = sandbox.watch();
    sandbox.save(claude.prompt("Two"));
    sandbox.comes_to_hold("Two");
    assert_ne!(wal_size(), 0);
    assert_eq!(watcher.ends_at(libc::SIGTERM), Some(0));
    assert_eq!(wal_size(), 0);
}
