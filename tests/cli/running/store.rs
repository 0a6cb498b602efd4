//! The store under other releases and parsers.

use std::fs;

use crate::support::*;

fn stored() -> (Sandbox, Claude, rusqlite::Connection) {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.turn("First", "ok");
    sandbox.save(&mut claude);
    sandbox.run(&["backfill"]);
    let db = rusqlite::Connection::open(sandbox.path(".argos/store.db")).unwrap();
    (sandbox, claude, db)
}

#[test]
fn a_store_from_a_newer_release_is_refused_untouched() {
    let (sandbox, _, db) = stored();
    db.pragma_update(None, "user_version", 99).unwrap();
    drop(db);
    let before = fs::read(sandbox.path(".argos/store.db")).unwrap();
    for command in ["backfill", "watch", "events"] {
        let ran = sandbox.try_run(&[command]);
        assert!(
            ran.code == Some(1) && ran.stderr.contains("a newer argos wrote it"),
            "{}",
            ran.stderr
        );
    }
    assert!(fs::read(sandbox.path(".argos/store.db")).unwrap() == before);
}

#[test]
fn after_a_parser_upgrade_only_what_was_missing_is_added() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    (0..3).for_each(|_| claude.turn("Go", &"ok ".repeat(500)));
    claude
        .line(serde_json::json!({"type": "system", "subtype": "compact_boundary"}))
        .turn("Go", &"ok ".repeat(500));
    // To an older parser, the file was as good as this one.
    let lines = claude.take();
    let path = sandbox.write(
        claude.path(),
        lines.replace("compact_boundary", "unheard_of_thing"),
    );
    let before = sandbox.events();
    fs::write(&path, lines).unwrap();
    let db = rusqlite::Connection::open(sandbox.path(".argos/store.db")).unwrap();
    db.execute_batch(
        "UPDATE source_files SET stamp = 1; UPDATE source_checkpoints SET revision = 1",
    )
    .unwrap();
    let after = sandbox.events();
    assert_eq!(after[..before.len()], before);
    assert_eq!(
        after[before.len()..]
            .iter()
            .map(|event| &event["kind"])
            .collect::<Vec<_>>(),
        ["compaction"]
    );
}

#[test]
fn merging_the_segments_of_a_live_session_changes_no_event() {
    let (sandbox, mut claude, db) = stored();
    let mut seen = sandbox.events();
    for _ in 0..40 {
        sandbox.save(claude.prompt("Again"));
        let events = sandbox.events();
        assert_eq!(events[..seen.len()], seen);
        seen = events;
    }
    assert!(
        db.query_row("SELECT count(*) FROM segments", [], |row| row
            .get::<_, u32>(0))
            .unwrap()
            < 20
    );
    db.execute_batch("DELETE FROM source_files; DELETE FROM source_checkpoints")
        .unwrap();
    assert_eq!(sandbox.events(), seen);
}
