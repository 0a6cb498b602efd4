//! Codex's lines.

use serde_json::{Value, json};

use super::{SOME, read};
use crate::support::*;

#[test]
fn input_is_normalised_and_a_repeated_count_is_no_request() {
    let mut codex = Codex::new(1);
    codex.prompt("Go").count(SOME);
    let lines = codex.take();
    let sandbox = Sandbox::new();
    sandbox.write(
        codex.path(),
        format!("{lines}{}\n", lines.lines().last().unwrap()),
    );
    let events = sandbox.events();
    assert_eq!(total(&events), SOME);
    assert_eq!(
        (
            fields(&events, "usage", "model"),
            fields(&events, "usage", "reasoning")
        ),
        (vec![json!("gpt-5.4")], vec![json!(10)])
    );
}

#[test]
fn a_usage_record_and_its_token_count_are_one_request() {
    let mut codex = Codex::new(1);
    let usage = json!({"input_tokens": 2310, "cached_input_tokens": 2000, "cache_write_input_tokens": 300, "output_tokens": 40});
    codex.prompt("Go").count(SOME);
    codex
        .line(
            "token_usage_record",
            json!({"response_id": "resp_0123456789abcdef", "usage": usage}),
        )
        .count(SOME);
    let events = read(&mut codex);
    assert_eq!(
        (of_kind(&events, "usage").len(), total(&events)),
        (2, SOME + SOME)
    );
}

#[test]
fn injected_context_and_reasoning_are_left_out() {
    let mut codex = Codex::new(1);
    let message =
        |role, text| json!({"role": role, "content": [{"type": "input_text", "text": text}]});
    codex
        .item("message", message("developer", "House rules"))
        .item(
            "message",
            message("user", "<environment_context>here</environment_context>"),
        )
        .prompt("Fix the invoice")
        .item(
            "message",
            message("user", "<skill>\n<name>ledger</name>\nSteps</skill>"),
        )
        .item("reasoning", json!({"encrypted_content": "c2VhbGVk"}))
        .reply("Fixed.", SOME);
    let events = read(&mut codex);
    assert_eq!(fields(&events, "prompt", "text"), ["Fix the invoice"]);
    assert_eq!(fields(&events, "reply", "text"), ["Fixed."]);
    assert_eq!(fields(&events, "skill", "name"), ["ledger"]);
    assert!(!json!(events).to_string().contains("c2VhbGVk"));
}

#[test]
fn a_command_fails_by_its_header_not_by_what_it_prints() {
    let mut codex = Codex::new(1);
    codex
        .prompt("Go")
        .command("cat log", "Process exited with code 9", 0)
        .command("false", "", 2);
    let events = read(&mut codex);
    assert_eq!(fields(&events, "tool_result", "failed"), [false, true]);
    assert_eq!(fields(&events, "tool_result", "exit_code"), [0, 2]);
    assert_eq!(
        fields(&events, "tool_result", "output")[0],
        "Process exited with code 9"
    );
}

#[test]
fn a_command_that_was_declined_has_failed() {
    let mut codex = Codex::new(1);
    let call = codex
        .prompt("Go")
        .call("exec_command", json!({"cmd": "rm -r build"}));
    codex.output(
        &call,
        "exec_command failed for `rm -r build`: the user said no",
    );
    assert_eq!(fields(&read(&mut codex), "tool_result", "failed"), [true]);
}

#[test]
fn turns_have_their_outcomes() {
    let mut codex = Codex::new(1);
    codex.turn("Completes", "ok");
    codex
        .prompt("Is aborted")
        .event("turn_aborted", json!({"duration_ms": 77}));
    codex
        .prompt("Fails")
        .event("task_complete", json!({"error": {"message": "quota"}}));
    codex.prompt("Is killed").prompt("Runs");
    let events = read(&mut codex);
    assert_eq!(
        fields(&events, "turn_end", "outcome"),
        ["completed", "interrupted", "failed", "interrupted"]
    );
    assert_eq!(fields(&events, "turn_end", "duration_ms")[1], 77);
}

#[test]
fn a_fork_skips_its_copy_of_the_parent_even_across_restarts() {
    let sandbox = Sandbox::new();
    let mut parent = Codex::new(1);
    parent.turn("First", "ok");
    let history = parent.take();
    let mut fork = Codex::with(
        2,
        json!({"forked_from_id": parent.session, "timestamp": "2026-12-02T09:00:00Z"}),
    );
    for line in ndjson(&history) {
        fork.line(line["type"].as_str().unwrap(), line["payload"].clone());
    }
    fork.turn("Second", "ok");
    for line in fork.take().split_inclusive('\n') {
        sandbox.append(fork.path(), line);
        sandbox.run(&["backfill"]);
    }
    sandbox.write(parent.path(), history);
    let events = sandbox.events();
    assert_eq!(total(&events), parent.total() + fork.total());
    assert_eq!(
        fields(&events, "prompt", "session_id"),
        [json!(fork.session), json!(parent.session)]
    );
}

#[test]
fn counters_that_interleave_repeat_nothing_and_one_that_starts_again_counts() {
    let mut codex = Codex::new(1);
    for (limit, total) in [
        ("a", 900),
        ("b", 10),
        ("a", 900),
        ("b", 10),
        ("a", 1800),
        ("a", 0),
        ("a", 900),
    ] {
        let info = json!({"total_token_usage": {"input_tokens": total}, "last_token_usage": {"input_tokens": total.min(900)}});
        codex.event(
            "token_count",
            json!({"info": info, "rate_limits": {"limit_id": limit}}),
        );
    }
    assert_eq!(
        fields(&read(&mut codex), "usage", "input"),
        [900, 10, 900, 900]
    );
}

#[test]
fn a_review_is_one_prompt_also_when_it_opens_a_fork_or_is_killed() {
    for meta in [json!({}), json!({"forked_from_id": "the-parent"})] {
        let mut codex = Codex::with(2, meta);
        codex
            .event(
                "thread_settings_applied",
                json!({"thread_settings": {"service_tier": "priority"}}),
            )
            .event(
                "entered_review_mode",
                json!({"target": {"instructions": "Check it"}}),
            )
            .event(
                "task_started",
                json!({"turn_id": "00000002-c0de-7000-8000-00000000000f"}),
            )
            .event("user_message", json!({"message": "Check it"}))
            .event("user_message", json!({"message": "Check it"}))
            .prompt("After the kill")
            .count(SOME);
        let events = read(&mut codex);
        assert_eq!(
            fields(&events, "prompt", "text"),
            ["Check it", "After the kill"]
        );
        assert_eq!(fields(&events, "usage", "tier"), ["priority"]);
    }
}

#[test]
fn the_marks_that_a_migration_adds_to_old_turns_change_nothing() {
    let history = |is_migrated: bool| {
        let mut fork = Codex::with(
            2,
            json!({"cli_version": "0.98.0", "forked_from_id": "gone"}),
        );
        for prompt in ["Copied", "Own", "Own too"] {
            fork.item(
                "message",
                json!({"role": "user", "content": [{"text": "<environment_context>"}]}),
            );
            if is_migrated {
                fork.event(
                    "task_started",
                    json!({"turn_id": format!("rollout-{}", prompt.len())}),
                )
                .time_ms -= 1000;
                fork.event(
                    "item_completed",
                    json!({"item": {"type": "UserMessage", "content": [{"text": prompt}]}}),
                );
            } else {
                fork.event("user_message", json!({"message": prompt}));
            }
            fork.count(SOME);
        }
        read(&mut fork)
    };
    assert_eq!(fields(&history(true), "prompt", "text"), ["Own", "Own too"]);
    assert_eq!(history(true), history(false));
}

#[test]
fn a_subagents_task_is_no_prompt() {
    let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": "the-parent", "agent_role": "explorer"}}});
    let mut child = Codex::with(2, json!({"source": source}));
    child.turn("Look around", "ok");
    let events = read(&mut child);
    assert_eq!(
        json!([events[0]["parent_session_id"], events[0]["subagent_type"]]),
        json!(["the-parent", "explorer"])
    );
    assert!(of_kind(&events, "prompt").is_empty());
    assert_eq!(
        fields(&events, "usage", "root_session_id"),
        ["the-parent"; 2]
    );
}

#[test]
fn a_rate_limit_is_an_event_only_when_it_changes() {
    let mut codex = Codex::new(1);
    codex.prompt("Go");
    for percent in [10.0, 10.0, 12.5] {
        codex.rate_limits = json!({"primary": {"used_percent": percent, "window_minutes": 300, "resets_at": 1_796_130_000}});
        codex.count(SOME);
    }
    let windows = fields(&read(&mut codex), "rate_limit", "primary");
    assert_eq!(
        windows
            .iter()
            .map(|window| window["used_percent"].clone())
            .collect::<Vec<_>>(),
        [10.0, 12.5]
    );
    assert_eq!(windows[0]["resets_at"], "2026-12-01T13:00:00.000Z");
}

#[test]
fn commands_inside_code_mode_are_nested_calls() {
    let mut codex = Codex::new(1);
    let command = json!({"type": "CommandExecution", "id": "exec-1", "command": ["bash", "-lc", "make"], "exit_code": 2});
    codex
        .prompt("Go")
        .item(
            "custom_tool_call",
            json!({"name": "exec", "call_id": "call_1", "input": "await tools.exec_command()"}),
        )
        .event("item_completed", json!({"item": command}))
        .item(
            "custom_tool_call_output",
            json!({"call_id": "call_1", "output": "Script completed"}),
        );
    let events = read(&mut codex);
    assert_eq!(fields(&events, "tool_call", "nested"), [false, true]);
    assert_eq!(fields(&events, "tool_call", "command")[1], "make");
    assert_eq!(fields(&events, "tool_result", "failed"), [true, false]);
}

#[test]
fn a_title_comes_from_the_index() {
    let sandbox = Sandbox::new();
    let mut codex = Codex::new(1);
    let entry = json!({"id": codex.session, "thread_name": "Invoice work", "updated_at": "2026-12-01T10:00:00Z"});
    sandbox.write(".codex/session_index.jsonl", format!("{entry}\n"));
    sandbox.save(&mut codex);
    assert_eq!(
        fields(&sandbox.events(), "session", "title"),
        [json!(null), json!("Invoice work")]
    );
}

/// A `token_count` with so many input tokens in all, and in its latest request.
fn count(codex: &mut Codex, total: u64, last: Option<u64>) {
    let last = last.map(|input| json!({"input_tokens": input}));
    let info = json!({"total_token_usage": {"input_tokens": total}, "last_token_usage": last});
    codex.event("token_count", json!({"info": info}));
}

fn record(codex: &mut Codex, thread: &str, input: u64) {
    let id = format!("resp_{input:016}");
    let usage = json!({"input_tokens": input});
    codex.line(
        "token_usage_record",
        json!({"thread_id": thread, "response_id": id, "usage": usage}),
    );
}

fn inputs(events: &[Value]) -> Vec<Value> {
    fields(events, "usage", "input")
}

#[test]
fn a_second_writers_stale_count_is_no_request_however_late() {
    let sandbox = Sandbox::new();
    let mut codex = Codex::new(1);
    count(codex.prompt("Both know this turn"), 7, Some(7));
    codex.prompt("The first goes on");
    for request in 1..=100 {
        count(&mut codex, 7 + request * 10, Some(10));
    }
    sandbox.save(&mut codex);
    sandbox.run(&["backfill"]);
    count(codex.prompt("The second goes on"), 7, Some(7));
    count(&mut codex, 12, Some(5));
    count(codex.prompt("The first again"), 1007, Some(10));
    count(&mut codex, 1010, Some(3));
    sandbox.save(&mut codex);
    let inputs = inputs(&sandbox.events());
    assert_eq!(inputs[100..], [10, 5, 3]);
}

#[test]
fn the_records_of_two_writers_may_interleave() {
    let mut codex = Codex::new(1);
    let thread = codex.session.clone();
    record(codex.prompt("Go"), &thread, 100);
    record(&mut codex, &thread, 250);
    count(&mut codex, 100, Some(100));
    count(&mut codex, 250, Some(250));
    assert_eq!(inputs(&read(&mut codex)), [100, 250]);
}

#[test]
fn totals_alone_give_requests_by_their_differences() {
    let mut codex = Codex::new(1);
    codex.prompt("Go");
    for total in [100, 350, 350, 100, 130, 350, 420, 60] {
        count(&mut codex, total, None);
    }
    assert_eq!(inputs(&read(&mut codex)), [100, 250, 30, 70, 60]);
}

#[test]
fn a_forks_first_turn_may_share_its_millisecond() {
    let meta = json!({"id": "00000002-c0de-7fff-8000-000000000000", "forked_from_id": "gone"});
    let mut fork = Codex::with(2, meta);
    fork.event(
        "task_started",
        json!({"turn_id": "00000002-c0dd-7fff-8000-000000000000"}),
    )
    .event("user_message", json!({"message": "Copied"}))
    .turn("Own", "ok");
    assert_eq!(fields(&read(&mut fork), "prompt", "text"), ["Own"]);
}

#[test]
fn a_forks_own_requests_count_without_the_start_of_a_turn() {
    let marks: [fn(&mut Codex); 3] = [
        |fork| record(fork, &fork.session.clone(), 30),
        |fork| {
            _ = fork.line(
                "turn_context",
                json!({"turn_id": "00000003-c0de-7000-8000-000000000000"}),
            )
        },
        |_| (),
    ];
    for (index, mark) in marks.into_iter().enumerate() {
        let sandbox = Sandbox::new();
        let mut parent = Codex::new(1);
        count(parent.prompt("Plan"), 500, Some(500));
        let mut fork = Codex::with(2, json!({"forked_from_id": parent.session}));
        record(&mut fork, &parent.session, 500);
        count(&mut fork, 500, Some(500));
        mark(&mut fork);
        count(&mut fork, 530, Some(30));
        sandbox.save(&mut fork);
        // Without any mark, only the parent's file tells.
        if index == 2 {
            sandbox.save(&mut parent);
        }
        let mut events = sandbox.events();
        events.retain(|event| event["session_id"] == fork.session);
        assert_eq!(inputs(&events), [30], "{index}");
    }
}

#[test]
fn an_imported_conversation_is_left_to_its_own_agent() {
    let mut codex = Codex::new(1);
    for turn in ["external-import-turn-1", "external-import-turn-2"] {
        codex.turn_id = turn.into();
        codex
            .event("task_started", json!({"turn_id": turn}))
            .event("user_message", json!({"message": "Said elsewhere"}))
            .reply("Answered elsewhere", Tokens::default());
    }
    codex.prompt("Go on here").reply("Done here", SOME);
    let events = read(&mut codex);
    assert!(!json!(events).to_string().contains("elsewhere"));
    assert_eq!(fields(&events, "prompt", "text"), ["Go on here"]);
    assert_eq!(of_kind(&events, "turn_end").len(), 1);
    assert_eq!(total(&events), SOME);
}

#[test]
fn a_prompt_is_what_was_typed() {
    let quoting = "Why does it print\n## My request for Codex:\nat the top?";
    let tagged = "<environment_context> is in my log. Why?";
    let mut codex = Codex::new(1);
    codex
        .event("user_message", json!({"message": "<cwd>/x</cwd>", "kind": "environment_context"}))
        .prompt("<subagent_notification>\n{}\n</subagent_notification>")
        .prompt("# Context from my IDE setup:\r\n\r\n## Active file: a.rs\r\n\r\n## My request for Codex:\r\nRound it\n")
        .prompt("\n# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request:\nCrop it")
        .prompt(quoting)
        .prompt(tagged)
        .event("user_message", json!({"message": "", "local_images": ["/a.png"]}))
        .event("item_completed", json!({"item": {"type": "UserMessage", "content": [{"type": "image"}]}}));
    assert_eq!(
        fields(&read(&mut codex), "prompt", "text"),
        ["Round it", "Crop it", quoting, tagged, "[image]", "[image]"]
    );
}

#[test]
fn a_goal_is_a_prompt_once_unless_the_model_set_it() {
    let goal = |objective, turn: Value| json!({"turnId": turn, "goal": {"objective": objective}});
    let mut codex = Codex::new(1);
    codex
        .event("thread_goal_updated", goal("Ship it", Value::Null))
        .event("thread_goal_updated", goal("Ship it", Value::Null))
        .event("thread_goal_updated", goal("Test it", json!("a-turn")));
    assert_eq!(
        fields(&read(&mut codex), "prompt", "text"),
        ["/goal Ship it"]
    );
}

#[test]
fn calls_that_never_ran_say_why() {
    let mut codex = Codex::new(1);
    codex.prompt("Go");
    for (tool, output) in [
        ("shell", "exec command rejected by user"),
        ("apply_patch", "patch rejected by user"),
        (
            "exec_command",
            r#"exec_command failed: CreateProcess { message: "Rejected(\"rejected by user\")" }"#,
        ),
        (
            "mcp__db__drop",
            "Wall time: 2 seconds\nOutput:\n[{\"type\":\"text\",\"text\":\"user rejected MCP tool call\"}]",
        ),
        ("exec_command", "Wall time: 1.5 seconds\naborted by user"),
        ("exec_command", "exec_command failed: no such folder"),
        ("shell_command", "Exit code: 1\nOutput:\naborted by user"),
    ] {
        let call = codex.call(tool, json!({}));
        codex.output(&call, output);
    }
    let nested = json!({"type": "CommandExecution", "id": "exec-1", "status": "declined"});
    let events = read(codex.event("item_completed", json!({"item": nested})));
    assert_eq!(fields(&events, "tool_result", "failed"), [true; 8]);
    assert_eq!(
        json!(fields(&events, "tool_result", "not_run")),
        json!([
            "declined",
            "declined",
            "declined",
            "declined",
            "cancelled",
            null,
            null,
            "declined"
        ])
    );
}

#[test]
fn a_typed_command_a_notification_and_a_summary_are_notices() {
    let mut codex = Codex::new(1);
    codex.prompt("Go");
    for text in [
        "<user_shell_command>\n<command>\nmake\n</command>\n<result>\nExit code: 2\nDuration: 1 seconds\nOutput:\nNo rule\n\n</result>\n</user_shell_command>",
        "<subagent_notification>\n{\"status\":\"done\"}\n</subagent_notification>",
        "<hook_prompt hook_run_id=\"1\">Run the tests</hook_prompt>",
    ] {
        codex.item(
            "message",
            json!({"role": "user", "content": [{"text": text}]}),
        );
    }
    let summary =
        "Another language model started to solve this problem. Here is its summary:\nIt builds.";
    codex
        .line("compacted", json!({"message": summary}))
        .line("compacted", json!({"message": ""}))
        .reply("It builds.", SOME)
        .line("compacted", json!({"message": summary}));
    let events = read(&mut codex);
    assert_eq!(fields(&events, "prompt", "text"), ["Go"]);
    assert_eq!(
        fields(&events, "notice", "source"),
        ["command", "task", "hook", "summary"]
    );
    assert_eq!(
        fields(&events, "notice", "text"),
        [
            "!make\nNo rule\nExit code 2",
            r#"{"status":"done"}"#,
            "Run the tests",
            "It builds."
        ]
    );
}
