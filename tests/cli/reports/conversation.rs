//! `argos sessions` and `argos show`.

use serde_json::json;

use super::{MINUTE, columns, now_ms};
use crate::support::{Claude, Codex, Sandbox, Tokens, Transcript};

const SOME: Tokens = Tokens {
    input: 1000,
    cache_read: 0,
    cache_write: 0,
    output: 0,
};

fn worked() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.cwd = "/work/dev/my shop".into();
    claude.prompt("Fix the total").tool(
        "Bash",
        json!({"command": "cargo test"}),
        "running\nassertion failed",
        true,
    );
    let edit = json!({"file_path": "/work/dev/my shop/src/cart.rs", "old_string": "a - b", "new_string": "a + b"});
    claude
        .tool("Edit", edit, "updated", false)
        .reply("It **adds** now.", SOME)
        .prompt("Look for more");
    let call = claude.call(
        "Agent",
        json!({"description": "Survey", "subagent_type": "Explore"}),
        SOME,
    );
    let mut helper = claude.subagent(2);
    sandbox.save(
        helper
            .prompt("task")
            .tool("Grep", json!({"pattern": "a - b"}), "no hits", false)
            .reply("None left.", SOME),
    );
    claude.tool(
        "Read",
        json!({"file_path": "/etc/hosts"}),
        "localhost",
        false,
    );
    claude.result(
        &call,
        "None left.",
        false,
        json!({"agentId": helper.agent_id}),
    );
    sandbox.save(claude.reply("![x](http://127.0.0.1:9/x.png)", SOME));
    sandbox
}

#[test]
fn show_prints_turns_with_folded_calls_and_the_resume_command() {
    let sandbox = worked();
    let text = sandbox.run(&["show", "last"]).stdout;
    for expected in [
        "> Fix the total\n",
        "  ✗ Bash cargo test  failed · 1.0s\n      running\n      assertion failed\n",
        "  ✓ Edit src/cart.rs  +1 -1",
        "\n  ↳ Sub-agent 1 tool call · $0.01\n  ✓ Read /etc/hosts",
        "cd '/work/dev/my shop' && claude --resume 00000001-c1a0-4000-8000-000000000000\n",
    ] {
        assert!(text.contains(expected), "{expected:?} is not in {text}");
    }
    assert!(!text.contains("localhost") && !text.contains("Grep"));
    let full = sandbox.run(&["show", "0000#2", "--full"]).stdout;
    assert!(
        full.contains("localhost") && full.contains("│   ✓ Grep a - b") && !full.contains("Turn 1"),
        "{full}"
    );
    assert!(
        sandbox
            .try_run(&["show", "0000#3"])
            .stderr
            .contains("has 2 turns")
    );

    let json = sandbox.json(&["show", "0"]);
    assert_eq!(
        json["cost_usd"],
        sandbox.json(&["usage"])["totals"]["cost_usd"]
    );
    assert_eq!(json["rows"][0]["steps"][2]["diff"], "-a - b\n+a + b\n");
    assert_eq!(
        json["rows"][1]["steps"][2]["steps"][1]["text"],
        "None left."
    );
}

#[test]
fn markdown_keeps_prose_and_loads_nothing() {
    let markdown = worked()
        .run(&["show", "last", "--format", "markdown"])
        .stdout;
    for expected in [
        "# Fix the total\n",
        "\nIt **adds** now.\n",
        "  ```diff\n  -a - b\n  +a + b\n  ```\n",
        "```text\n![x](http",
    ] {
        assert!(
            markdown.contains(expected),
            "{expected:?} is not in {markdown}"
        );
    }
}

#[test]
fn a_long_session_is_shown_whole_and_in_order() {
    let sandbox = Sandbox::new();
    let mut codex = Codex::new(1);
    (0..900).for_each(|number| codex.turn(&format!("step {number}"), "ok"));
    sandbox.save(&mut codex);
    let text = sandbox.run(&["show"]).stdout;
    let prompts: Vec<_> = text
        .lines()
        .filter_map(|line| line.strip_prefix("> step ")?.parse::<u32>().ok())
        .collect();
    assert_eq!(prompts, (0..900).collect::<Vec<_>>());
    assert_eq!(text.matches("✓ exec_command cargo test").count(), 900);
}

#[test]
fn a_turn_that_asks_the_model_nothing_is_counted_as_it_is_shown() {
    let sandbox = Sandbox::new();
    let mut codex = Codex::new(1);
    codex.turn("first", "");
    codex
        .event("task_started", json!({"turn_id": "quiet"}))
        .event("task_complete", json!({"turn_id": "quiet"}));
    sandbox.save(&mut codex);
    assert_eq!(
        columns(&sandbox.json(&["show"]), &["turn_number"]),
        json!([[1], [2]])
    );
    assert_eq!(
        columns(&sandbox.json(&["sessions"]), &["turns"]),
        json!([[2]])
    );
}

#[test]
fn a_listed_id_names_one_session_and_an_unclear_one_is_refused() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let mut codex = Codex::new(1);
    claude.turn("from claude", "");
    codex.turn("from codex", "");
    sandbox.save(&mut claude);
    sandbox.save(&mut codex);
    let listing = sandbox.run(&["sessions"]).stdout;
    assert!(
        listing.contains("\n00000001-c0 ") && listing.contains("\n00000001-c1 "),
        "{listing}"
    );
    assert!(
        sandbox
            .run(&["show", "00000001-c0"])
            .stdout
            .contains("codex resume 00000001-c0de")
    );
    assert!(
        sandbox
            .run(&["show", "last", "--agent", "claude"])
            .stdout
            .starts_with("from claude")
    );
    for (id, expected) in [
        ("00000001", "2 sessions start with"),
        ("ffff", "no session's id starts with"),
    ] {
        let refused = sandbox.try_run(&["show", id]);
        assert!(
            refused.code == Some(1) && refused.stderr.contains(expected),
            "{}",
            refused.stderr
        );
    }
}

#[test]
fn a_session_runs_while_its_turn_is_open_and_recent() {
    let sandbox = Sandbox::new();
    for (number, minutes_ago, title) in [(1, 1, "working"), (2, 2, "finished"), (3, 60, "killed")] {
        let mut claude = Claude::new(number);
        claude.time_ms = now_ms() - minutes_ago * MINUTE;
        claude
            .prompt("first words")
            .line(json!({"type": "custom-title", "customTitle": title}));
        claude.call("Bash", json!({"command": "sleep 100"}), SOME);
        if title == "finished" {
            claude.reply("done", SOME);
        }
        sandbox.save(&mut claude);
    }
    let states = columns(&sandbox.json(&["sessions"]), &["title", "running"]);
    assert_eq!(
        states,
        json!([["working", true], ["finished", false], ["killed", false]])
    );
    assert_eq!(
        columns(&sandbox.json(&["sessions", "--running"]), &["title"]),
        json!([["working"]])
    );
}

#[test]
fn without_text_the_figures_and_edits_remain() {
    let sandbox = worked();
    sandbox.configure("[store]\ncontent = 'none'");
    let text = sandbox.run(&["show", "last"]).stdout;
    assert!(
        text.contains("> (text not kept)") && text.contains("✓ Edit src/cart.rs  +1 -1"),
        "{text}"
    );
    assert!(
        sandbox
            .run(&["search", "total"])
            .stderr
            .contains("No text is kept")
    );
}
