//! `argos tools`, `files`, `search` and `limits`.

use serde_json::json;

use super::{MINUTE, columns, now_ms};
use crate::support::{Claude, Codex, Sandbox, Tokens, Transcript};

const SOME: Tokens = Tokens {
    input: 1000,
    cache_read: 0,
    cache_write: 0,
    output: 0,
};

#[test]
fn tools_count_failures_and_durations_when_results_arrive_later() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.prompt("<command-name>/ship</command-name>");
    for seconds in 1..=20 {
        let call = claude.call(
            "Bash",
            json!({"command": format!("cd app && cargo test case_{seconds}")}),
            SOME,
        );
        if seconds % 5 == 0 {
            sandbox.save(&mut claude);
            sandbox.run(&["backfill"]);
        }
        claude.time_ms += (seconds - 1) * 1000;
        claude.result(&call, "Exit code 101", seconds <= 5, json!({}));
    }
    claude
        .tool("mcp__stock__count", json!({}), "down", true)
        .tool("Skill", json!({"skill": "release"}), "ok", false);
    claude.model = "claude-opus-4-6".into();
    sandbox.save(claude.prompt("again").tool(
        "Agent",
        json!({"subagent_type": "Explore"}),
        "ok",
        false,
    ));

    assert_eq!(
        columns(
            &sandbox.json(&["tools"]),
            &["kind", "name", "calls", "failed", "median_ms", "p95_ms"]
        ),
        json!([
            ["tool", "Bash", 20, 5, 10_000, 19_000],
            ["tool", "Agent", 1, 0, 1000, 1000],
            ["tool", "Skill", 1, 0, 1000, 1000],
            ["tool", "mcp__stock__count", 1, 1, 1000, 1000],
            ["command", "cargo test", 20, 5, 10_000, 19_000],
            ["skill", "release", 1, 0, 1000, 1000],
            ["slash", "/ship", 1, 0, null, null],
            ["subagent", "Explore", 1, 0, 1000, 1000],
            ["mcp", "stock", 1, 1, 1000, 1000],
        ])
    );
    assert_eq!(
        columns(
            &sandbox.json(&["tools", "--by", "tool", "--model", "opus"]),
            &["name"]
        ),
        json!([["Agent"]])
    );
    let failures = sandbox.json(&["tools", "cargo test", "--failed", "--limit", "1"]);
    assert_eq!(
        columns(&failures, &["command", "exit_code", "turn_number"]),
        json!([["cd app && cargo test case_5", 101, 1]])
    );
}

#[test]
fn codex_commands_count_inside_scripts_and_when_they_end_late() {
    let sandbox = Sandbox::new();
    let mut codex = Codex::new(1);
    let nested = json!({"type": "CommandExecution", "id": "exec-0000000000000001", "command": ["bash", "-lc", "npm test"], "status": "failed", "exit_code": 1});
    let build = codex
        .prompt("go")
        .event("item_completed", json!({"item": nested}))
        .call("exec_command", json!({"cmd": "make all"}));
    codex
        .output(
            &build,
            "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n",
        )
        .time_ms += MINUTE;
    let poll = codex.call("write_stdin", json!({"session_id": 7}));
    sandbox.save(codex.output(
        &poll,
        "Wall time: 1 seconds\nProcess exited with code 2\nOutput:\n",
    ));
    let commands = columns(
        &sandbox.json(&["tools", "--by", "command"]),
        &["name", "calls", "failed", "median_ms"],
    );
    assert_eq!(
        commands,
        json!([["make all", 1, 1, 63_000], ["npm test", 1, 1, null]])
    );
}

#[test]
fn files_fold_worktrees_together_and_lead_to_their_turns() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/.git/HEAD", "");
    sandbox.write("shop/src/cart.rs", "");
    for (number, folder) in [(1, "shop"), (2, "shop/.claude/worktrees/fix"), (3, "other")] {
        let mut claude = Claude::new(number);
        (claude.cwd, claude.time_ms) = (
            sandbox.path(folder).display().to_string(),
            claude.time_ms + i64::from(number) * MINUTE,
        );
        claude.turn("look", "");
        claude.prompt(&format!("change {number}"));
        for (path, failed) in [("src/cart.rs", false), ("src/minicart.rs", number > 1)] {
            let edit = json!({"file_path": format!("{}/{path}", claude.cwd), "old_string": "a", "new_string": "b\nc"});
            claude.tool("Edit", edit, "ok", failed);
        }
        sandbox.save(&mut claude);
    }
    assert_eq!(
        columns(
            &sandbox.json(&["files"]),
            &[
                "project",
                "path",
                "edits",
                "sessions",
                "lines_added",
                "lines_removed"
            ]
        ),
        json!([
            ["shop", "src/cart.rs", 2, 2, 4, 2],
            ["other", "src/cart.rs", 1, 1, 2, 1],
            ["shop", "src/minicart.rs", 1, 1, 2, 1]
        ])
    );
    let turns = |path| columns(&sandbox.json(&["files", path]), &["prompt", "turn_number"]);
    assert_eq!(
        turns("cart.rs"),
        json!([["change 3", 2], ["change 2", 2], ["change 1", 2]])
    );
    assert_eq!(
        turns("./shop/src/cart.rs"),
        json!([["change 2", 2], ["change 1", 2]])
    );
    assert_eq!(turns("src/").as_array().unwrap().len(), 4);
}

#[test]
fn search_finds_text_however_its_json_spelled_it() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.prompt("장바구니를 고쳐 줘").tool(
        "Bash",
        json!({"command": "grep \"a\\b\" src/x"}),
        "fn parseCartTotal()\nnext",
        false,
    );
    claude.reply("Échec de la SPELLED", SOME);
    sandbox.append(
        claude.path(),
        claude
            .take()
            .replace("SPELLED", r"\uD569\uacc4 a\/b \ud83d\ude80"),
    );
    let found = |phrase| {
        columns(
            &sandbox.json(&["search", "--phrase", phrase]),
            &["in", "match"],
        )
    };
    assert_eq!(found("바구니"), json!([["prompt", "바구니"]]));
    assert_eq!(found("carttot"), json!([["output", "CartTot"]]));
    assert_eq!(found(r#""a\b" src/"#), json!([["input", r#""a\b" src/"#]]));
    assert_eq!(
        found("échec de la 합계 a/b 🚀"),
        json!([["reply", "Échec de la 합계 a/b 🚀"]])
    );
    // Neither an escape nor a field's name is text.
    assert_eq!(
        [found("nnext"), found("command"), found(".*")],
        [json!([]), json!([]), json!([])]
    );
    let shown = sandbox
        .command(&["search", "cart"])
        .env("CLICOLOR_FORCE", "1")
        .output()
        .unwrap()
        .stdout;
    assert!(
        String::from_utf8(shown)
            .unwrap()
            .contains("fn parse\x1b[1m\x1b[33mCart\x1b[0mTotal() next")
    );
}

#[test]
fn search_gives_the_latest_matches_whatever_order_they_were_stored_in() {
    let sandbox = Sandbox::new();
    for number in [3, 9, 1, 12, 7, 2, 11, 4, 10, 5, 8, 6] {
        let mut claude = Claude::new(number);
        claude.time_ms += i64::from(number) * MINUTE;
        sandbox.save(claude.prompt(&format!("needle {number}")));
        sandbox.run(&["backfill"]);
    }
    let hits = sandbox.json(&["search", "needle", "-n", "3"]);
    assert_eq!(
        (columns(&hits, &["after"]), &hits["has_more"]),
        (json!([[" 12"], [" 11"], [" 10"]]), &json!(true))
    );
    assert_eq!(
        sandbox.json(&["search", "needle", "-n", "0"])["rows"]
            .as_array()
            .unwrap()
            .len(),
        12
    );
}

#[test]
fn limits_show_the_latest_reading_until_its_window_resets() {
    let sandbox = Sandbox::new();
    let mut codex = Codex::new(1);
    let now = now_ms() / 1000;
    for (hours_ago, percent, resets_hours_ago) in [(20, 40.0, 16), (19, 95.0, 16), (6, 30.0, 1)] {
        codex.time_ms = (now - hours_ago * 3600) * 1000;
        codex.rate_limits = json!({
            "primary": {"used_percent": percent, "window_minutes": 300, "resets_at": now - resets_hours_ago * 3600},
            "secondary": {"used_percent": 80 - hours_ago, "window_minutes": 10_080, "resets_at": now + 2 * 86_400 + 1800},
        });
        codex.turn("go", "");
    }
    sandbox.save(&mut codex);
    let limits = sandbox.json(&["limits"]);
    assert_eq!(
        [
            &limits["now"][0]["used_percent"],
            &limits["now"][1]["used_percent"]
        ],
        [0.0, 74.0]
    );
    assert_eq!(
        columns(&limits, &["window_minutes", "peak_percent"]),
        json!([[300, 30.0], [300, 95.0], [10_080, 74.0]])
    );
    let earlier = sandbox.json(&["limits", "--until", "12h"]);
    assert_eq!(
        (&earlier["now"], columns(&earlier, &["peak_percent"])),
        (&limits["now"], json!([[95.0], [61.0]]))
    );
    let table = sandbox.run(&["limits"]).stdout;
    assert!(
        table.contains("has reset")
            && table.contains("codex weekly")
            && table.contains(", in 2d 0h"),
        "{table}"
    );
}
