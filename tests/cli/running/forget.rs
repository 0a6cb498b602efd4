//! `argos forget`, and the retention of text.

use std::fs;

use crate::support::*;

/// Two projects. The first session has a sub-agent, and enough text for a file of its own.
fn history() -> (Sandbox, Claude, Codex) {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let mut codex = Codex::new(2);
    (0..80).for_each(|_| claude.turn("Whisper", &"Murmur ".repeat(3000)));
    claude.line(serde_json::json!({"type": "ai-title", "aiTitle": "Rumour"}));
    let mut child = claude.subagent(3);
    child.turn("Task", "Gossip");
    codex.time_ms += 86_400_000;
    codex.turn("Plain", "Open");
    sandbox.save(&mut claude);
    sandbox.save(&mut child);
    sandbox.save(&mut codex);
    sandbox.run(&["backfill"]);
    assert!(PRIVATE.iter().all(|text| sandbox.stores(text)));
    (sandbox, claude, codex)
}

const PRIVATE: [&str; 4] = ["Whisper", "Murmur", "Rumour", "Gossip"];

#[test]
fn what_is_forgotten_leaves_the_disk_and_is_not_read_again() {
    for what in [
        ["--session", "00000001"],
        ["--project", "shop"],
        ["--before", "2026-12-02"],
    ] {
        let (sandbox, claude, codex) = history();
        let watcher = sandbox.watch();
        watcher.logs("watching");
        sandbox.run(&["forget", "--yes", what[0], what[1]]);
        fs::copy(
            sandbox.path(claude.path()),
            sandbox.write(".claude/projects/other/copy.jsonl", ""),
        )
        .unwrap();
        // Other globs make argos read every file again.
        sandbox.configure("exclude = [\"/nowhere\"]\n");
        let events = sandbox.events();
        assert_eq!(
            (total(&events), fields(&events, "prompt", "text")),
            (codex.total(), vec!["Plain".into()])
        );
        assert_eq!(fields(&events, "session", "agent"), ["codex"]);
        assert_eq!(
            PRIVATE.map(|text| sandbox.stores(text)),
            [false; 4],
            "{what:?}"
        );
    }
}

#[test]
fn a_forks_copy_of_a_forgotten_session_stays_out() {
    let (sandbox, mut claude, _) = history();
    sandbox.run(&["forget", "--yes", "--session", "00000001"]);
    assert!(!sandbox.stores("/work/dev/shop"));
    claude.turn("Later", "Murmur");
    sandbox.save(&mut claude);
    sandbox.run(&["backfill"]);
    let mut fork = Claude::new(4);
    let copy = fs::read_to_string(sandbox.path(claude.path()))
        .unwrap()
        .replace(&claude.session, &fork.session);
    sandbox.write(
        fork.path(),
        copy.replace("Rumour", "A fork") + &fork.prompt("New").take(),
    );
    assert_eq!(
        fields(&sandbox.events(), "prompt", "text"),
        ["Plain", "New"]
    );
    assert!(!sandbox.stores("Murmur"));
}

#[test]
fn nothing_goes_without_a_yes_or_by_a_wrong_name() {
    let (sandbox, ..) = history();
    let before = sandbox.events();
    let refusals = [
        (
            &["forget", "--project", "shop"][..],
            "of 1 session for good. Add --yes",
        ),
        (
            &["forget", "--yes", "--project", "sho"],
            "argos usage --by project",
        ),
        (&["forget", "--yes", "--session", "0000000"], "00000002"),
        (&["forget", "--yes"], "--session"),
    ];
    for (arguments, expected) in refusals {
        let ran = sandbox.try_run(arguments);
        assert!(
            ran.code != Some(0) && ran.stderr.contains(expected),
            "{}",
            ran.stderr
        );
    }
    assert_eq!(sandbox.events(), before);
}

#[test]
fn retention_drops_old_text_and_keeps_the_figures() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    for (days_ago, prompt, output) in [(40, "Whisper", "Murmur"), (1, "Plain", "Open")] {
        claude.time_ms = jiff::Timestamp::now().as_millisecond() - days_ago * 86_400_000;
        claude.turn(prompt, output);
    }
    sandbox.save(&mut claude);
    let count = sandbox.events().len();
    sandbox.configure("[store]\nkeep_text_days = 30\n");
    let events = sandbox.events();
    assert_eq!((events.len(), total(&events)), (count, claude.total()));
    assert_eq!(
        ["Whisper", "Murmur", "Plain", "Open"].map(|text| sandbox.stores(text)),
        [false, false, true, true]
    );
}

fn prompts(sandbox: &Sandbox) -> Vec<serde_json::Value> {
    fields(&sandbox.events(), "prompt", "text")
}

#[test]
fn a_wrong_date_goes_with_its_project_and_swallows_no_later_session() {
    let sandbox = Sandbox::new();
    let now = jiff::Timestamp::now().as_millisecond();
    let mut odd = Claude::new(1);
    for time_ms in [0, now - 60_000, now + 400 * 86_400_000] {
        odd.time_ms = time_ms;
        odd.turn("Whisper", "ok");
    }
    sandbox.save(&mut odd);
    sandbox.run(&["forget", "--yes", "--project", "SHOP"]);
    assert!(sandbox.events().is_empty());

    let mut later = Claude::new(2);
    later.time_ms = jiff::Timestamp::now().as_millisecond();
    sandbox.save(later.prompt("Later"));
    assert_eq!(prompts(&sandbox), ["Later"]);
}

#[test]
fn the_last_session_is_not_one_that_is_dated_in_the_future() {
    let sandbox = Sandbox::new();
    let now = jiff::Timestamp::now().as_millisecond();
    let mut odd = Claude::new(1);
    odd.time_ms = now + 400 * 86_400_000;
    sandbox.save(odd.prompt("Odd"));
    sandbox.run(&["backfill"]);
    let mut latest = Claude::new(2);
    latest.time_ms = now - 60_000;
    sandbox.save(latest.prompt("Whisper"));
    sandbox.run(&["forget", "--yes", "--session", "last"]);
    assert_eq!(prompts(&sandbox), ["Odd"]);
}

#[test]
fn a_fork_that_was_read_first_leaves_its_parent_whole() {
    let sandbox = Sandbox::new();
    let mut parent = Claude::new(1);
    parent.turn("Shared", "ok");
    let shared = parent.take();
    parent.turn("The parent's", "ok");
    let mut fork = Claude::new(2);
    fork.time_ms += 3_600_000;
    fork.turn("The fork's", "ok");
    let copy = shared.replace(&parent.session, &fork.session);
    sandbox.write(fork.path(), copy + &fork.take());
    sandbox.run(&["backfill"]);
    sandbox.write(parent.path(), shared + &parent.take());

    sandbox.run(&["forget", "--yes", "--session", &fork.session]);
    assert_eq!(prompts(&sandbox), ["Shared", "The parent's"]);
    assert_eq!(total(&sandbox.events()), parent.total());
    sandbox.assert_store_is_sound();
}

#[test]
fn a_forget_that_is_killed_removes_all_or_nothing() {
    const KILLS: u32 = 8;
    let forget = ["forget", "--yes", "--session", "00000001"];
    let (timed, ..) = history();
    let began = std::time::Instant::now();
    timed.run(&forget);
    let length = began.elapsed();
    for kill in 1..=KILLS {
        let (sandbox, claude, _) = history();
        fs::remove_file(sandbox.path(claude.path())).unwrap();
        let before = sandbox.events();
        let running = sandbox.start(sandbox.command(&forget));
        std::thread::sleep(length * kill / KILLS);
        drop(running);
        if sandbox.events() == before {
            sandbox.run(&forget);
        }
        assert_eq!(prompts(&sandbox), ["Plain"]);
        assert_eq!(PRIVATE.map(|text| sandbox.stores(text)), [false; 4]);
    }
}
