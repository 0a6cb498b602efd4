//! `argos sql`.

use serde_json::{Value, json};

use crate::support::*;

fn history() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.turn("=Fix \u{1b}[31mit", "ok");
    let edit = json!({"file_path": "/work/dev/shop/a.rs", "old_string": "a", "new_string": "b\nc"});
    claude.prompt("Edit").tool("Edit", edit, "ok", false);
    let mut child = claude.subagent(3);
    child.turn("Task", "ok");
    let mut codex = Codex::new(2);
    codex.prompt("Test").command("make", "no rule", 2);
    sandbox.save(&mut claude);
    sandbox.save(&mut child);
    sandbox.save(&mut codex);
    sandbox
}

fn rows(sandbox: &Sandbox, query: &str) -> Value {
    sandbox.json(&["sql", query])["rows"].take()
}

#[test]
fn every_view_of_tokens_adds_up_to_the_usage_report() {
    let sandbox = history();
    let totals = sandbox.json(&["usage"])["totals"].take();
    for view in ["sessions", "turns", "requests"] {
        let query = format!("SELECT sum(output) output, sum(cost_usd) cost FROM {view}");
        let sums = &rows(&sandbox, &query)[0];
        assert_eq!(sums["output"], totals["output"], "{view}");
        let gap = sums["cost"].as_f64().unwrap() - totals["cost_usd"].as_f64().unwrap();
        assert!(gap.abs() < 1e-6, "{view}");
    }
}

#[test]
fn views_join_by_session_and_turn_and_follow_the_filters() {
    let sandbox = history();
    let query = "SELECT prompt, path, lines_added FROM file_changes JOIN turns USING (session_id, turn_number)";
    assert_eq!(
        rows(&sandbox, query),
        json!([{"prompt": "Edit", "path": "a.rs", "lines_added": 2}])
    );
    let query = "SELECT command, failed, exit_code FROM tool_calls";
    assert_eq!(
        sandbox
            .run(&["sql", query, "--agent", "codex", "--csv"])
            .stdout
            .lines()
            .collect::<Vec<_>>(),
        ["command,failed,exit_code", "make,1,2"]
    );
}

#[test]
fn a_transcripts_text_stays_text() {
    let sandbox = history();
    let query = "SELECT prompt FROM turns";
    assert!(!sandbox.run(&["sql", query]).stdout.contains('\u{1b}'));
    assert!(
        sandbox
            .run(&["sql", query, "--csv"])
            .stdout
            .contains("'=Fix")
    );
}

#[test]
fn a_wrong_query_gets_the_cause_and_the_views() {
    let ran = history().try_run(&["sql", "SELECT colour FROM turns"]);
    assert_eq!(ran.code, Some(1));
    assert!(ran.stderr.contains("no such column: colour") && ran.stderr.contains("tool_calls ("));
}

#[test]
fn it_neither_writes_nor_attaches_nor_loads() {
    let sandbox = history();
    let before = sandbox.events();
    for query in [
        "DELETE FROM requests",
        "WITH x AS (SELECT 1) UPDATE turns SET prompt = '' RETURNING 1",
        "CREATE TEMP TABLE t (a)",
        "ATTACH 'made.db' AS made",
        "VACUUM INTO 'made.db'",
        "SELECT 1; VACUUM INTO 'made.db'",
        "PRAGMA query_only = 0",
        "SELECT load_extension('made')",
        "SELECT * FROM team_remote",
    ] {
        let ran = sandbox.try_run(&["sql", query]);
        assert!(ran.code == Some(1) && ran.stdout.is_empty(), "{query}");
    }
    assert!(!sandbox.path("made.db").exists());
    assert_eq!(sandbox.events(), before);
}

#[test]
fn the_manual_has_every_column() {
    let manual = include_str!("../../docs/sql.md");
    let listing = Sandbox::new().run(&["sql"]).stdout;
    let names = listing.strip_prefix("The views are:").unwrap();
    for name in names.split([' ', ',', '(', ')', '\n']) {
        assert!(
            name.is_empty() || manual.contains(&format!("`{name}`")),
            "{name}"
        );
    }
}
