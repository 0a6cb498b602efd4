//! Claude Code's lines.

use serde_json::json;

use super::{SOME, read};
use crate::support::*;

#[test]
fn a_turn_gives_its_events_in_order_without_the_reasoning() {
    let mut claude = Claude::new(1);
    claude.turn("Fix the cart", "3 passed");
    let events = read(&mut claude);
    let kinds: Vec<_> = events
        .iter()
        .map(|event| event["kind"].as_str().unwrap())
        .collect();
    assert_eq!(
        kinds,
        [
            "session",
            "prompt",
            "usage",
            "tool_call",
            "tool_result",
            "usage",
            "reply",
            "turn_end"
        ]
    );
    assert_eq!(total(&events), claude.total());
    assert_eq!(events[3]["input"], json!({"command": "cargo test"}));
    assert_eq!(
        (&events[4]["output"], &events[4]["call_id"]),
        (&json!("3 passed"), &events[3]["call_id"])
    );
    assert_eq!(
        (&events[7]["outcome"], &events[7]["duration_ms"]),
        (&json!("completed"), &json!(4000))
    );
    assert!(
        events[1..]
            .iter()
            .all(|event| event["turn_id"].is_string() && event["turn_id"] == events[1]["turn_id"])
    );
    assert!(!json!(events).to_string().contains("private musing"));
}

#[test]
fn a_count_that_grows_after_it_was_stored_adds_only_the_difference() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.version = "2.1.50".into();
    claude
        .prompt("Go")
        .call("Bash", json!({"command": "ls"}), SOME);
    for line in claude.take().split_inclusive('\n') {
        sandbox.append(claude.path(), line);
        sandbox.run(&["backfill"]);
    }
    let events = sandbox.stored_events();
    assert_eq!(fields(&events, "usage", "output"), [1, 39]);
    assert_eq!(fields(&events, "usage", "input"), [10, 0]);
    let requests = fields(&events, "usage", "request_id");
    assert_eq!(requests[0], requests[1]);
}

#[test]
fn only_what_the_human_typed_is_a_prompt() {
    let mut claude = Claude::new(1);
    claude
        .prompt("<command-name>/deploy</command-name>\n<command-args>staging</command-args>")
        .line(json!({"type": "user", "isMeta": true, "message": {"content": "Base directory for this skill: /skills/deploy"}}))
        .prompt("<bash-input>git status</bash-input>")
        .prompt("<bash-stdout>clean</bash-stdout>")
        .line(json!({"type": "user", "isCompactSummary": true, "message": {"content": "So far, we did much."}}))
        .prompt("<task-notification>done</task-notification>")
        .line(json!({"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": "And the docs"}}));
    let events = read(&mut claude);
    assert_eq!(
        fields(&events, "prompt", "text"),
        ["/deploy staging", "!git status", "And the docs"]
    );
    assert_eq!(fields(&events, "prompt", "slash_command")[0], "deploy");
    assert_eq!(fields(&events, "skill", "name"), ["deploy"]);
}

#[test]
fn turns_end_as_interrupted_or_failed() {
    let mut claude = Claude::new(1);
    claude.prompt("One").tool(
        "Bash",
        json!({"command": "false"}),
        "Exit code 3\nboom",
        true,
    );
    claude.prompt("[Request interrupted by user]").prompt("Two");
    let error = json!({"model": "<synthetic>", "content": [{"type": "text", "text": "API Error: overloaded"}]});
    claude.line(json!({"type": "assistant", "isApiErrorMessage": true, "message": error}));
    let events = read(&mut claude);
    assert_eq!(
        fields(&events, "turn_end", "outcome"),
        ["interrupted", "failed"]
    );
    assert_eq!(
        fields(&events, "turn_end", "error")[1],
        "API Error: overloaded"
    );
    assert_eq!(
        (
            fields(&events, "tool_result", "failed"),
            fields(&events, "tool_result", "exit_code")
        ),
        (vec![json!(true)], vec![json!(3)])
    );
    assert!(of_kind(&events, "reply").is_empty());
}

#[test]
fn only_applied_edits_are_changes() {
    let mut claude = Claude::new(1);
    claude
        .prompt("Edit")
        .tool("Write", json!({"file_path": "/work/dev/shop/a.rs", "content": "1\n2\n"}), "File created successfully", false)
        .tool("Edit", json!({"file_path": "b.rs", "old_string": "x\ny\nz", "new_string": "x\n1\n2\nz"}), "ok", false)
        .tool("Edit", json!({"file_path": "/c.rs", "old_string": "a", "new_string": "b"}), "not found", true)
        .tool("MultiEdit", json!({"file_path": "/d.rs", "edits": [{"old_string": "a", "new_string": "b"}, {"old_string": "c", "new_string": ""}]}), "ok", false)
        .tool("NotebookEdit", json!({"notebook_path": "/e.ipynb", "new_source": "print(1)"}), "ok", false);
    let events = read(&mut claude);
    let changes = of_kind(&events, "file_change");
    let changes: Vec<_> = changes
        .iter()
        .map(|c| json!([c["path"], c["op"], c["lines_added"], c["lines_removed"]]))
        .collect();
    let expected = json!([
        ["/work/dev/shop/a.rs", "add", 2, 0],
        ["/work/dev/shop/b.rs", "update", 2, 1],
        ["/d.rs", "update", 1, 2],
        ["/e.ipynb", "update", 1, 0]
    ]);
    assert_eq!(json!(changes), expected);
}

#[test]
fn usage_has_what_pricing_needs() {
    let mut claude = Claude::new(1);
    let advisor = json!({"type": "advisor_message", "model": "claude-opus-4-6", "input_tokens": 700, "output_tokens": 9});
    let more = json!({
        "cache_creation": {"ephemeral_1h_input_tokens": 200}, "speed": "fast", "server_tool_use": {"web_search_requests": 2},
        "iterations": [{"type": "message", "input_tokens": 10}, advisor],
    });
    claude
        .prompt("Go")
        .respond(&[json!({"type": "text", "text": "Yes"})], SOME, more);
    let events = read(&mut claude);
    let [own, advice] = of_kind(&events, "usage")[..] else {
        panic!("{events:?}")
    };
    assert_eq!(
        json!([own["cache_write_1h"], own["tier"], own["web_searches"]]),
        json!([200, "fast", 2])
    );
    assert_eq!(
        json!([advice["model"], advice["input"], advice["output"]]),
        json!(["claude-opus-4-6", 700, 9])
    );
}

#[test]
fn a_fork_counts_once_and_for_its_maker_in_either_order() {
    for fork_comes_first in [false, true] {
        let sandbox = Sandbox::new();
        let mut parent = Claude::new(1);
        let mut fork = Claude::new(2);
        parent.turn("First", "ok");
        let history = parent.take();
        for mut line in ndjson(&history) {
            (line["sessionId"], line["forkedFrom"]) =
                (json!(fork.session), json!({"sessionId": parent.session}));
            fork.line(line);
        }
        fork.time_ms += 60_000;
        fork.turn("Second", "ok");
        let mut files = [(parent.path(), history), (fork.path(), fork.take())];
        files.rotate_left(usize::from(fork_comes_first));
        for (path, lines) in files {
            sandbox.write(path, lines);
            sandbox.run(&["backfill"]);
        }
        let events = sandbox.stored_events();
        assert_eq!(total(&events), parent.total() + fork.total());
        assert_eq!(
            fields(&events, "prompt", "session_id"),
            [json!(parent.session), json!(fork.session)]
        );
        assert_eq!(of_kind(&events, "tool_call").len(), 2);
        assert!(fields(&events, "session", "forked_from").contains(&json!(parent.session)));
    }
}

#[test]
fn what_a_compaction_preserved_counts_once_though_the_fork_is_read_first() {
    let sandbox = Sandbox::new();
    let mut parent = Claude::new(1);
    let mut fork = Claude::new(2);
    parent.turn("First", "ok");
    let history = parent.take();
    fork.time_ms = parent.time_ms;
    fork.line(json!({"type": "system", "subtype": "compact_boundary"}));
    for mut line in ndjson(&history).into_iter().skip(1) {
        line["sessionId"] = json!(fork.session);
        line["message"]["usage"] = json!({});
        fork.line(line);
    }
    sandbox.save(&mut fork);
    sandbox.run(&["backfill"]);
    sandbox.write(parent.path(), history);
    let events = sandbox.events();
    for kind in ["tool_call", "tool_result", "reply"] {
        assert_eq!(fields(&events, kind, "session_id"), [json!(parent.session)]);
    }
}

#[test]
fn an_unmarked_copy_does_not_overtake_a_large_parent() {
    for turns in [1500, 3000] {
        let sandbox = Sandbox::new();
        let mut parent = Claude::new(1);
        let fork = Claude::new(2);
        parent.time_ms = jiff::Timestamp::now().as_millisecond() - 86_400_000;
        (0..turns).for_each(|_| parent.turn("Go", &"output ".repeat(200)));
        sandbox.save(&mut parent);
        parent.turn("Last", "ok");
        sandbox.write(
            fork.path(),
            parent
                .clone()
                .take()
                .replace(&parent.session, &fork.session),
        );
        sandbox.save(&mut parent);
        assert!(
            fields(&sandbox.events(), "prompt", "session_id")
                .iter()
                .all(|session| *session == parent.session)
        );
    }
}

#[test]
fn an_old_version_queues_prompts_and_an_editor_adds_context() {
    let mut claude = Claude::new(1);
    claude.version = "2.1.50".into();
    let queue = |operation, content| json!({"type": "queue-operation", "operation": operation, "content": content});
    let blocks = ["<ide_opened_file>a.py</ide_opened_file>", "Resumed"]
        .map(|text| json!({"type": "text", "text": text}));
    claude
        .prompt("First")
        .line(queue("enqueue", "Lost with the agent"));
    claude
        .line(json!({"type": "user", "message": {"content": blocks}}))
        .line(queue("enqueue", "Mid-turn"))
        .line(queue("remove", ""));
    assert_eq!(
        fields(&read(&mut claude), "prompt", "text"),
        ["First", "Resumed", "Mid-turn"]
    );
}

#[test]
fn a_subagent_is_linked_and_counted_once_though_its_parent_mirrors_it() {
    let sandbox = Sandbox::new();
    let mut parent = Claude::new(1);
    let call =
        parent
            .prompt("Look around")
            .call("Agent", json!({"subagent_type": "Explore"}), SOME);
    let mut child = parent.subagent(2);
    child.turn("Your task is to look", "src");
    let lines = child.take();
    for line in ndjson(&lines) {
        parent.line(
            json!({"type": "progress", "data": {"type": "agent_progress", "agentId": child.agent_id, "message": line}}),
        );
    }
    parent.result(&call, "Found it", false, json!({"agentId": child.agent_id}));
    sandbox.write(child.path(), lines);
    sandbox.save(&mut parent);
    let events = sandbox.events();
    assert_eq!(total(&events), parent.total() + child.total());
    assert_eq!(fields(&events, "prompt", "text"), ["Look around"]);
    let session = of_kind(&events, "session")
        .into_iter()
        .find(|event| event["parent_session_id"] == parent.session)
        .unwrap();
    assert!(fields(&events, "tool_result", "subagent_session_id").contains(&session["session_id"]));
    assert_eq!(
        fields(&events, "tool_call", "subagent_type")
            .iter()
            .filter(|kind| *kind == "Explore")
            .count(),
        1
    );
}

#[test]
fn titles_compactions_and_mcp_calls_are_told() {
    let mut claude = Claude::new(1);
    claude
        .prompt("Go")
        .tool("mcp__tracker__list_issues", json!({}), "none", false)
        .line(json!({"type": "custom-title", "customTitle": "Cart work"}))
        .line(json!({"type": "ai-title", "aiTitle": "Something vague"}))
        .line(json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": {"trigger": "auto", "preTokens": 150000}}));
    let events = read(&mut claude);
    assert_eq!(
        fields(&events, "session", "title"),
        [json!(null), json!("Cart work")]
    );
    assert_eq!(fields(&events, "tool_call", "mcp_server"), ["tracker"]);
    assert_eq!(fields(&events, "compaction", "tokens_before"), [150_000]);
}
