//! `argos watch`.

use std::fs;
use std::io::Write;

use serde_json::json;

use crate::support::*;

#[test]
fn roots_that_appear_later_are_read_with_and_without_file_events() {
    for file_events in [true, false] {
        let (sandbox, mut codex) = (Sandbox::new(), Codex::new(1));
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
    assert!(
        second.code == Some(1) && second.stderr.contains("already running"),
        "{}",
        second.stderr
    );
}

#[test]
fn backfills_beside_a_watcher_count_nothing_twice() {
    let (sandbox, mut claude) = (Sandbox::new(), Claude::new(1));
    let _watcher = sandbox.watch();
    for _ in 0..40 {
        claude.turn("Go", "ok");
        sandbox.save(&mut claude);
        std::thread::scope(|scope| {
            (0..2).for_each(|_| _ = scope.spawn(|| sandbox.run(&["backfill"])))
        });
    }
    let events = sandbox.stored_events();
    assert_eq!(
        (total(&events), essence(&events).len()),
        (claude.total(), 1 + 40 * 7)
    );
}

#[test]
fn a_live_session_does_not_wait_for_a_backlog() {
    let (sandbox, mut old, mut live) = (Sandbox::new(), Claude::new(1), Codex::new(2));
    (0..600).for_each(|_| old.turn("Old", &"output ".repeat(2000)));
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
    assert_eq!(
        (prompts.len(), prompts.last().unwrap().as_str()),
        (601, Some("Old"))
    );
}

#[test]
fn changed_settings_are_taken_up_and_wrong_ones_are_not() {
    let (sandbox, mut claude) = (Sandbox::new(), Claude::new(1));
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
        let (sandbox, mut claude) = (Sandbox::new(), Claude::new(1));
        let mut watcher = sandbox.watch();
        sandbox.append(claude.path(), "{\"type\":\"user\",\"text\":\"Whisper\n");
        sandbox.save(claude.prompt("Whisper"));
        watcher.logs("skipped 1 damaged line");
        sandbox.comes_to_hold("Whisper");
        // SAFETY: the child has not been waited for, so its id is still its own.
        unsafe { libc::kill(watcher.child.id() as i32, signal) };
        assert!(watcher.child.wait().unwrap().success());
        assert!(!watcher.log().contains("Whisper"), "{}", watcher.log());
    }
}
