//! How a session reads: its title, what began each turn, and its forks.

use serde_json::{Value, json};

use super::columns;
use crate::support::{Claude, Sandbox, Tokens, Transcript, ndjson};

const SOME: Tokens = Tokens {
    input: 1000,
    cache_read: 0,
    cache_write: 0,
    output: 10,
};

fn saved(claude: &mut Claude) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.save(claude);
    sandbox
}

fn show(sandbox: &Sandbox, claude: &Claude) -> Value {
    sandbox.json(&["show", &claude.session])
}

fn summary(text: &str, lines: &str) -> String {
    let leaf = &ndjson(lines)[1]["uuid"];
    format!(
        "{}\n",
        json!({"type": "summary", "summary": text, "leafUuid": leaf})
    )
}

#[test]
fn a_title_skips_openers_and_boilerplate() {
    for (prompts, title) in [
        (
            &["Hi there!", "<bash-input>ls</bash-input>", "Fix the cart"][..],
            "Fix the cart",
        ),
        (
            &["Implement the following plan:\n\n# Plan: Round the total\n\nSteps"],
            "Round the total",
        ),
        (&["#12 is broken"], "#12 is broken"),
        (&["hello"], "hello"),
    ] {
        let mut claude = Claude::new(1);
        for prompt in prompts {
            claude.prompt(prompt);
        }
        assert_eq!(show(&saved(&mut claude), &claude)["title"], title);
    }
}

#[test]
fn a_summary_titles_the_session_that_has_its_line_unless_that_has_a_better_title() {
    let sandbox = Sandbox::new();
    let mut sessions = [1, 2, 3, 4].map(Claude::new);
    let mut files = Vec::new();
    for claude in &mut sessions {
        claude.turn("Some work", "ok");
        files.push(claude.take());
    }
    files[1] += &format!(
        "{}\n",
        json!({"type": "custom-title", "customTitle": "Named"})
    );
    let own = summary("Its own", &files[3]);
    let others = summary("The first", &files[0]) + &summary("The second", &files[1]);
    files[2].insert_str(0, &others);
    files[3].insert_str(0, &own);
    for (claude, lines) in sessions.iter().zip(files) {
        sandbox.write(claude.path(), lines);
        sandbox.run(&["backfill"]);
    }
    let titles = sessions.map(|claude| show(&sandbox, &claude)["title"].clone());
    assert_eq!(titles, ["The first", "Named", "Some work", "Its own"]);
}

#[test]
fn a_summary_counts_though_it_shares_a_line_with_its_leaf() {
    let mut claude = Claude::new(1);
    let lines = claude.prompt("Some work").reply("Done.", SOME).take();
    let sandbox = Sandbox::new();
    let joined = lines.trim_end().to_owned() + &summary("Summed up", &lines);
    sandbox.write(claude.path(), joined);
    assert_eq!(show(&sandbox, &claude)["title"], "Summed up");
}

#[test]
fn a_summary_of_an_excluded_session_is_not_kept() {
    let sandbox = Sandbox::new();
    sandbox.configure("exclude = [\"/work/dev/secret\"]");
    let mut secret = Claude::new(1);
    secret.cwd = "/work/dev/secret".into();
    secret.turn("Plot", "ok");
    let lines = secret.take();
    let mut open = Claude::new(2);
    open.turn("Shop", "ok");
    sandbox.write(
        open.path(),
        summary("Buying a rival", &lines) + &open.take(),
    );
    sandbox.write(secret.path(), lines);
    assert_eq!(
        columns(&sandbox.json(&["sessions"]), &["title"]),
        json!([["Shop"]])
    );
    assert!(!sandbox.stores("Buying a rival"));
}

#[test]
fn a_short_prompt_has_its_sessions_title_beside_it() {
    let mut claude = Claude::new(1);
    claude.turn("Choose a database", "ok");
    claude.turn("1", "ok");
    let text = saved(&mut claude).run(&["usage", "--by", "turn"]).stdout;
    assert!(text.contains("1 · in “Choose a database”"), "{text}");
}

#[test]
fn a_turn_that_a_task_began_names_the_turn_that_started_the_task() {
    let mut claude = Claude::new(1);
    let call = claude
        .prompt("Build")
        .call("Bash", json!({"command": "make"}), SOME);
    claude
        .result(&call, "Started", false, json!({"backgroundTaskId": "b1"}))
        .reply("It runs.", SOME);
    claude.turn("Meanwhile", "ok");
    claude
        .prompt("<task-notification><task-id>b1</task-id><summary>make is done</summary></task-notification>")
        .reply("It built.", SOME);
    let sandbox = saved(&mut claude);
    assert_eq!(
        columns(
            &show(&sandbox, &claude),
            &["prompt", "started_by", "task_turn_number"]
        )[2],
        json!([null, "task", 1])
    );
    let text = sandbox.run(&["show"]).stdout;
    assert!(
        text.contains("begun by a background task of turn 1"),
        "{text}"
    );
    let hits = sandbox.json(&["search", "make is done"]);
    assert_eq!(
        columns(&hits, &["in", "turn_number"]),
        json!([["notice", 3]])
    );
}

#[test]
fn a_compaction_stands_after_its_command() {
    let mut claude = Claude::new(1);
    claude.turn("Work", "ok");
    let typed_ms = claude.time_ms;
    claude.time_ms += 30_000;
    claude
        .line(json!({"type": "system", "subtype": "compact_boundary"}))
        .line(json!({"type": "user", "isCompactSummary": true, "message": {"content": "So far"}}));
    claude.time_ms = typed_ms;
    claude.prompt("<command-name>/compact</command-name>");
    claude.time_ms += 40_000;
    claude.prompt("<local-command-stdout>Compacted</local-command-stdout>");
    let shown = show(&saved(&mut claude), &claude);
    let steps = json!({"rows": shown["rows"][1]["steps"]});
    assert_eq!(
        columns(&steps, &["kind", "text"]),
        json!([
            ["prompt", "/compact"],
            ["compaction", null],
            ["notice", "So far"],
            ["notice", "Compacted"]
        ])
    );
}

#[test]
fn a_declined_call_and_one_with_no_result_read_as_such() {
    let mut claude = Claude::new(1);
    let refusal = "The user doesn't want to proceed with this tool use. The user said:\nnot there";
    claude
        .prompt("Clean")
        .tool("Bash", json!({"command": "rm -r src"}), refusal, true)
        .call("Bash", json!({"command": "rm -r build"}), SOME);
    let text = saved(&mut claude).run(&["show"]).stdout;
    let expected = "⊘ Bash rm -r src  declined\n      not there\n  · Bash rm -r build  no result";
    assert!(text.contains(expected), "{text}");
}

/// A file that begins with these lines, unmarked, and goes on with a turn of its own.
fn fork_of(history: &str, number: u32) -> (Claude, String) {
    let mut fork = Claude::new(number);
    fork.time_ms += i64::from(number) * 3_600_000;
    for mut line in ndjson(history) {
        line["sessionId"] = json!(fork.session);
        fork.line(line);
    }
    fork.turn("Another way", "ok");
    let lines = fork.take();
    (fork, lines)
}

#[test]
fn unmarked_forks_are_linked_both_ways_in_any_order_of_reading() {
    let mut parent = Claude::new(1);
    parent.turn("One", "ok");
    parent.turn("Two", "ok");
    let mut history = parent.take();
    let (child, of_child) = fork_of(&history, 2);
    let (grandchild, of_grandchild) = fork_of(&of_child, 3);
    parent.turn("Three", "ok");
    history += &parent.take();
    let files = [
        (&parent, history),
        (&child, of_child),
        (&grandchild, of_grandchild),
    ];
    for order in [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ] {
        let sandbox = Sandbox::new();
        for index in order {
            let (claude, lines) = &files[index];
            sandbox.write(claude.path(), lines);
            sandbox.run(&["backfill"]);
        }
        let links = [&parent, &child, &grandchild].map(|claude| {
            let shown = show(&sandbox, claude);
            json!([
                shown["forked_from"],
                shown["forked_after_turn"],
                shown["forks"]
            ])
        });
        let expected = [
            json!([null, null, [{"session_id": child.session, "after_turn": 2}]]),
            json!([parent.session, 2, [{"session_id": grandchild.session, "after_turn": 1}]]),
            json!([child.session, 1, []]),
        ];
        assert_eq!(links, expected, "{order:?}");
    }
}
