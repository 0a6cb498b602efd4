//! Settings that come after the sessions that they are about.

use crate::support::*;

fn stored(cwd: &str, number: u32, prompt: &str, sandbox: &Sandbox) -> Claude {
    let mut claude = Claude::new(number);
    claude.cwd = cwd.into();
    claude.turn(prompt, prompt);
    let mut child = claude.subagent(number + 100);
    child.turn("Task", prompt);
    sandbox.save(&mut claude);
    sandbox.save(&mut child);
    sandbox.run(&["backfill"]);
    claude
}

#[test]
fn a_later_exclusion_hides_from_every_report_and_deletes_nothing() {
    let sandbox = Sandbox::new();
    stored("/work/dev/shop", 1, "Plain", &sandbox);
    let questions: [&[&str]; 9] = [
        &["usage"],
        &["usage", "--by", "project"],
        &["usage", "--by", "turn"],
        &["sessions"],
        &["tools"],
        &["show", "last"],
        &["search", "Whisper"],
        &["sql", "SELECT * FROM requests"],
        &["sql", "SELECT * FROM tool_calls"],
    ];
    let answers = || questions.map(|question| sandbox.json(question));
    let alone = answers();
    let events_alone = sandbox.events();

    stored("/work/Client/api", 2, "Whisper", &sandbox);
    let events = sandbox.events();
    sandbox.configure("exclude = [\"/work/client\"]\n");
    assert_eq!(answers(), alone);
    assert_eq!(sandbox.events(), events_alone);

    sandbox.configure("");
    assert_eq!(sandbox.events(), events);
}

#[test]
fn a_new_pattern_masks_what_is_stored() {
    let sandbox = Sandbox::new();
    let mut claude = stored("/work/dev/shop", 1, "Use badge ACME-73914 here", &sandbox);
    claude.branch = "fix/ACME-73914".into();
    for _ in 0..60 {
        claude.turn("Go", &"ACME-73914 opens it. ".repeat(1000));
    }
    sandbox.save(&mut claude);
    let before = sandbox.events();
    sandbox.configure("[mask]\npatterns = ['ACME-[0-9]+']\n");
    for question in ["events", "sessions"] {
        let printed = sandbox.run(&[question, "--no-sync"]).stdout;
        assert!(!printed.contains("73914"), "{question}");
    }

    let events = sandbox.events();
    assert_eq!(
        fields(&events, "prompt", "text")[0],
        "Use badge [masked:custom] here"
    );
    assert_eq!(events.len(), before.len());
    assert_eq!(total(&events), total(&before));
    assert!(!sandbox.stores("ACME-73914"));
    sandbox.assert_store_is_sound();
}

#[test]
fn expired_text_leaves_once_a_reader_has_ended() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.time_ms = jiff::Timestamp::now().as_millisecond() - 40 * 86_400_000;
    for _ in 0..60 {
        claude.turn("Whisper", &"Murmur ".repeat(3000));
    }
    sandbox.save(&mut claude);
    sandbox.run(&["backfill"]);
    let reader = rusqlite::Connection::open(sandbox.path(".argos/store.db")).unwrap();
    reader
        .execute_batch("BEGIN; CREATE TEMP TABLE held AS SELECT * FROM meta")
        .unwrap();

    sandbox.configure("[store]\nkeep_text_days = 30\n");
    assert!(!sandbox.run(&["events"]).stdout.contains("Whisper"));
    drop(reader);
    sandbox.run(&["usage"]);
    assert!(!sandbox.stores("Whisper") && !sandbox.stores("Murmur"));
}
