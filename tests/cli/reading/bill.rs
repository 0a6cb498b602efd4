//! Requests that have no line, and counts that were never finished.

use std::fs;

use serde_json::{Value, json};

use super::SOME;
use crate::support::*;

const SONNET: &str = "claude-sonnet-4-6";
const HAIKU: &str = "claude-haiku-4-5";
/// What a title or a search takes.
const ASIDE: Tokens = Tokens {
    input: 700,
    cache_read: 0,
    cache_write: 0,
    output: 30,
};

/// Saves the transcript, and the total that a process writes as it leaves.
fn exit(sandbox: &Sandbox, claude: &mut Claude, models: &[(&str, Tokens)]) {
    sandbox.save(claude);
    let mut line = json!({
        "type": "cost-state", "sessionId": claude.session, "startTime": 1_796_115_600_000_u64,
    });
    for (model, tokens) in models {
        line["modelUsage"][model] = json!({
            "inputTokens": tokens.input, "cacheReadInputTokens": tokens.cache_read,
            "cacheCreationInputTokens": tokens.cache_write, "outputTokens": tokens.output,
        });
    }
    sandbox.append(claude.path(), format!("{line}\n"));
}

fn totals(sandbox: &Sandbox) -> Value {
    sandbox.json(&["usage"])["totals"].clone()
}

fn tokens_of(row: &Value) -> Tokens {
    let count = |key: &str| row[key].as_u64().unwrap();
    Tokens::new(
        count("input"),
        count("cache_read"),
        count("cache_write"),
        count("output"),
    )
}

fn billed(sandbox: &Sandbox) -> Tokens {
    tokens_of(&totals(sandbox))
}

fn by_model(sandbox: &Sandbox) -> Vec<(String, Tokens)> {
    let usage = sandbox.json(&["usage", "--by", "model"]);
    let rows = usage["rows"].as_array().unwrap().iter();
    rows.map(|row| (row["model"].as_str().unwrap().into(), tokens_of(row)))
        .collect()
}

/// One line of the response `id`.
fn respond(claude: &mut Claude, id: &str, text: &str, stop: Option<&str>, usage: Value) {
    let message = json!({
        "id": id, "model": claude.model, "content": [{"type": "text", "text": text}],
        "stop_reason": stop, "usage": usage,
    });
    claude.line(json!({"type": "assistant", "requestId": id, "message": message}));
}

/// A session of one request, and a title's.
fn titled_session() -> (Sandbox, Claude) {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.prompt("Tidy up").reply("Done", SOME);
    let models = [("claude-sonnet-4-6[1m]", SOME), (HAIKU, ASIDE)];
    exit(&sandbox, &mut claude, &models);
    (sandbox, claude)
}

/// A copy of the session's file without its totals, as an unmarked fork begins.
fn fork(sandbox: &Sandbox, parent: &Claude, number: u32) -> Claude {
    let mut fork = Claude::new(number);
    fork.time_ms = parent.time_ms + 60_000;
    let text = fs::read_to_string(sandbox.path(parent.path())).unwrap();
    for line in text.lines().filter(|line| !line.contains("cost-state")) {
        let copy = line.replace(&parent.session, &fork.session);
        sandbox.append(fork.path(), copy + "\n");
    }
    fork
}

#[test]
fn what_only_a_total_tells_is_unlogged_usage_of_its_model() {
    let (sandbox, _) = titled_session();
    let events = sandbox.events();
    let unlogged = of_kind(&events, "usage")[1];
    assert_eq!(unlogged["unlogged"], true);
    assert_eq!(unlogged["model"], HAIKU);
    assert_eq!(unlogged.get("request_id"), None);
    assert_eq!(total(&events), SOME + ASIDE);

    let usage = sandbox.json(&["usage"]);
    assert_eq!(usage["totals"]["requests"], 1);
    assert_eq!(usage["split"]["unlogged"], 0.00085);
    let query = "SELECT sum(input) AS input, count(request_id) AS requests FROM requests";
    let expected = json!({"input": 710, "requests": 1});
    assert_eq!(sandbox.json(&["sql", query])["rows"][0], expected);
}

#[test]
fn a_resumed_session_keeps_its_unlogged_usage_and_adds_to_it() {
    let (sandbox, mut claude) = titled_session();
    claude.prompt("More").reply("Done", SOME);
    sandbox.save(&mut claude);
    assert_eq!(billed(&sandbox), SOME + SOME + ASIDE);
    let models = [(SONNET, SOME + SOME + ASIDE), (HAIKU, ASIDE)];
    exit(&sandbox, &mut claude, &models);
    exit(&sandbox, &mut claude, &models);
    assert_eq!(billed(&sandbox), SOME + SOME + ASIDE + ASIDE);
}

#[test]
fn a_total_that_lacks_a_killed_run_adds_nothing() {
    let (sandbox, mut claude) = titled_session();
    claude.prompt("Killed").reply("Done", SOME);
    claude.prompt("Again").reply("Done", SOME);
    let models = [(SONNET, SOME + SOME), (HAIKU, ASIDE + ASIDE)];
    exit(&sandbox, &mut claude, &models);
    assert_eq!(billed(&sandbox), SOME + SOME + SOME + ASIDE);
}

#[test]
fn a_model_that_a_gateway_renames_is_not_counted_under_both_names() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.model = "glm-5.1".into();
    claude.prompt("Tidy up").reply("Done", SOME);
    exit(&sandbox, &mut claude, &[(SONNET, SOME + ASIDE)]);
    assert_eq!(by_model(&sandbox), [("glm-5.1".into(), SOME + ASIDE)]);
}

#[test]
fn a_subagent_that_is_read_late_takes_its_tokens_out_of_the_unlogged() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let mut child = claude.prompt("Delegate").subagent(2);
    child.prompt("Task").reply("Found", SOME);
    claude.reply("Done", SOME);
    let whole = SOME + SOME + ASIDE;
    exit(&sandbox, &mut claude, &[(SONNET, whole)]);
    assert_eq!(billed(&sandbox), whole);
    sandbox.save(&mut child);
    assert_eq!(billed(&sandbox), whole);
    assert_eq!(totals(&sandbox)["unlogged_tokens"], 730);
    sandbox.assert_store_is_sound();
}

#[test]
fn what_a_fork_inherited_counts_once_whichever_is_read_first() {
    for is_parent_late in [false, true] {
        let (sandbox, mut parent) = titled_session();
        let mut fork = fork(&sandbox, &parent, 2);
        fork.prompt("Other way").reply("Done", SOME);
        let models = [(SONNET, SOME + SOME), (HAIKU, ASIDE + ASIDE)];
        exit(&sandbox, &mut fork, &models);
        parent.prompt("Go on").reply("Done", SOME);
        exit(&sandbox, &mut parent, &models);
        if is_parent_late {
            fs::rename(sandbox.path(parent.path()), sandbox.path("aside")).unwrap();
            sandbox.run(&["backfill"]);
            fs::rename(sandbox.path("aside"), sandbox.path(parent.path())).unwrap();
        }
        assert_eq!(billed(&sandbox), SOME + SOME + SOME + ASIDE + ASIDE + ASIDE);
    }
}

#[test]
fn what_is_forgotten_does_not_come_back_as_unlogged() {
    let (sandbox, parent) = titled_session();
    sandbox.run(&["backfill"]);
    let mut fork = fork(&sandbox, &parent, 2);
    sandbox.run(&["forget", "--yes", "--session", "00000001"]);
    assert!(!sandbox.stores(HAIKU));
    fork.prompt("Other way").reply("Done", SOME);
    let models = [(SONNET, SOME + SOME), (HAIKU, ASIDE)];
    exit(&sandbox, &mut fork, &models);
    // Other globs make argos read every file again.
    sandbox.configure("exclude = [\"/nowhere\"]\n");
    assert_eq!(billed(&sandbox), SOME);
}

#[test]
fn what_is_excluded_does_not_come_back_as_unlogged() {
    let sandbox = Sandbox::new();
    sandbox.configure("exclude = [\"/work/secret\"]\n");
    let mut claude = Claude::new(1);
    let mut child = claude.prompt("Delegate").subagent(2);
    child.cwd = "/work/secret".into();
    child.prompt("Task").reply("Found", SOME);
    sandbox.save(&mut child);
    claude.reply("Done", SOME);
    exit(&sandbox, &mut claude, &[(SONNET, SOME + SOME + ASIDE)]);
    assert_eq!(billed(&sandbox), SOME);
    sandbox.configure("");
    assert_eq!(billed(&sandbox), SOME + SOME + ASIDE);
}

#[test]
fn a_repair_leaves_the_bill_as_it_was() {
    let (sandbox, mut claude) = titled_session();
    claude.prompt("More");
    let usage = json!({"input_tokens": 5, "output_tokens": 1});
    respond(&mut claude, "msg_cut", &"Word ".repeat(200), None, usage);
    sandbox.save(&mut claude);
    let before = totals(&sandbox);
    let db = rusqlite::Connection::open(sandbox.path(".argos/store.db")).unwrap();
    let damage = "UPDATE segment_lanes SET data = x'00' WHERE lane = 6 AND segment =
                  (SELECT min(segment) FROM segment_lanes)";
    assert_eq!(db.execute(damage, []).unwrap(), 1);
    drop(db);
    sandbox.run(&["doctor", "--repair"]);
    assert_eq!(totals(&sandbox), before);
}

#[test]
fn an_unfinished_count_is_a_lower_bound_until_the_final_one_comes() {
    for config in ["", "[store]\ncontent = \"none\"\n"] {
        let sandbox = Sandbox::new();
        sandbox.configure(config);
        let mut claude = Claude::new(1);
        let usage = |output: u64| json!({"input_tokens": 100_000, "output_tokens": output});
        claude.prompt("Write");
        for _ in 0..2 {
            respond(&mut claude, "msg_1", &"Word ".repeat(4000), None, usage(1));
            sandbox.save(&mut claude);
            sandbox.run(&["backfill"]);
        }
        let unfinished = totals(&sandbox);
        assert_eq!(unfinished["output"], 1);
        assert_eq!(unfinished["unfinished_requests"], 1);
        // 40,000 bytes are about 10,800 tokens.
        assert_eq!(unfinished["estimated_extra_usd"], 0.161985);
        for report in [&["usage"][..], &["sessions"], &["show", "last"], &[]] {
            let text = sandbox.run(report).stdout;
            assert!(text.contains("$0.30+") && text.contains("~$0.16"), "{text}");
        }

        respond(&mut claude, "msg_1", "End", Some("end_turn"), usage(9000));
        sandbox.save(&mut claude);
        let finished = totals(&sandbox);
        assert_eq!(finished["requests"], 1);
        assert_eq!(finished["unfinished_requests"], 0);
        assert_eq!(finished["estimated_extra_usd"], 0.0);
    }
}

#[test]
fn output_that_a_total_tells_is_not_estimated_too() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let usage = json!({"input_tokens": 10, "output_tokens": 1});
    claude.prompt("Write");
    respond(&mut claude, "msg_1", &"Word ".repeat(400), None, usage);
    let whole = Tokens::new(10, 0, 0, 500);
    exit(&sandbox, &mut claude, &[(SONNET, whole)]);
    assert_eq!(billed(&sandbox), whole);
    assert_eq!(totals(&sandbox)["unfinished_requests"], 0);
}

#[test]
fn a_response_without_counts_is_a_request_of_unknown_cost() {
    let zeros = json!({"input_tokens": 0, "output_tokens": 0});
    for usage in [Value::Null, zeros] {
        let sandbox = Sandbox::new();
        let mut claude = Claude::new(1);
        claude.prompt("Write");
        respond(&mut claude, "msg_1", "Done", Some("end_turn"), usage);
        sandbox.save(&mut claude);
        let totals = totals(&sandbox);
        assert_eq!(totals["requests"], 1);
        assert_eq!(totals["unfinished_requests"], 1);
        assert_eq!(totals["cost_usd"], Value::Null);
        assert!(!sandbox.run(&["sessions"]).stdout.contains("$0.00"));
    }
}

#[test]
fn a_request_with_a_null_input_count_keeps_its_output() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let usage = json!({"input_tokens": null, "output_tokens": 80});
    claude.prompt("Write");
    respond(&mut claude, "msg_1", "Done", Some("end_turn"), usage);
    sandbox.save(&mut claude);
    assert_eq!(billed(&sandbox), Tokens::new(0, 0, 0, 80));
    assert_eq!(totals(&sandbox)["unfinished_requests"], 1);
}

#[test]
fn a_subagent_that_left_only_a_total_is_unfinished_until_its_file_comes() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let call = claude.prompt("Delegate").call("Task", json!({}), SOME);
    let mut child = claude.subagent(2);
    child.prompt("Task").reply("Found", SOME);
    let detail = json!({"agentId": child.agent_id, "totalTokens": 100_000});
    claude.result(&call, "Found", false, detail);
    sandbox.save(&mut claude);
    let alone = totals(&sandbox);
    assert_eq!(tokens_of(&alone), SOME);
    assert_eq!(alone["unfinished_requests"], 1);
    assert_eq!(alone["estimated_extra_usd"], 0.03);
    sandbox.save(&mut child);
    assert_eq!(billed(&sandbox), SOME + SOME);
    assert_eq!(totals(&sandbox)["unfinished_requests"], 0);
}

#[test]
fn a_request_that_falls_back_to_another_model_moves_whole() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.model = "a-model-with-no-price".into();
    claude.prompt("Explain");
    let first = json!({"input_tokens": 4, "cache_read_input_tokens": 900, "output_tokens": 2});
    respond(&mut claude, "msg_1", "Well", None, first);
    sandbox.save(&mut claude);
    sandbox.run(&["backfill"]);
    claude.model = SONNET.into();
    let last = json!({"input_tokens": 1000, "output_tokens": 200});
    respond(&mut claude, "msg_1", "So", Some("end_turn"), last);
    sandbox.save(&mut claude);

    let expected = [(SONNET.into(), Tokens::new(1000, 0, 0, 200))];
    assert_eq!(by_model(&sandbox), expected);
    assert_eq!(sandbox.json(&["usage"]).get("unpriced"), None);
    let rows = &sandbox.json(&["sql", "SELECT model, cost_usd FROM requests"])["rows"];
    assert_eq!(*rows, json!([{"model": SONNET, "cost_usd": 0.006}]));
}

#[test]
fn a_fallback_that_is_read_in_the_middle_of_a_write_never_names_the_first_model() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let message = json!({
        "id": "msg_1", "model": HAIKU, "content": [{"type": "thinking", "thinking": "Hm"}],
        "usage": {"input_tokens": 4, "output_tokens": 2},
    });
    claude.prompt("Explain");
    claude.line(json!({"type": "assistant", "requestId": "msg_1", "message": message}));
    let last = json!({"input_tokens": 9, "output_tokens": 200});
    respond(&mut claude, "msg_1", "So", Some("end_turn"), last);
    let lines = claude.take();
    let (start, end) = lines.split_at(lines.len() - 20);
    sandbox.append(claude.path(), start);
    sandbox.run(&["backfill"]);
    sandbox.append(claude.path(), end);
    assert_eq!(fields(&sandbox.events(), "usage", "model"), [SONNET]);
}

#[test]
fn a_placeholder_is_a_request_only_if_its_counts_never_come() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let zeros = json!({"input_tokens": 0, "output_tokens": 0});
    let counts = json!({"input_tokens": 9, "output_tokens": 200});
    claude.prompt("Write");
    for id in ["msg_1", "msg_2", "msg_3"] {
        respond(&mut claude, id, "Well", None, zeros.clone());
    }
    for id in ["msg_3", "msg_1"] {
        respond(&mut claude, id, "So", Some("end_turn"), counts.clone());
    }
    sandbox.save(&mut claude);
    let totals = totals(&sandbox);
    assert_eq!(totals["requests"], 3);
    assert_eq!(totals["unfinished_requests"], 1);
}
