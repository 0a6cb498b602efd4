//! `argos advise`, the cost of tools, and plans. The examples of `docs/pricing.md` are here.

use serde_json::{Value, json};

use crate::support::{Claude, Codex, Sandbox, Tokens, Transcript};

const MINUTE: i64 = 60_000;

fn holding(transcript: &mut impl Transcript) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.save(transcript);
    sandbox
}

fn row_with(report: &Value, field: &str, value: &str) -> Value {
    let mut rows = report["rows"].as_array().unwrap().iter();
    let row = rows.find(|row| row[field] == value);
    row.cloned().unwrap_or_default()
}

fn finding(sandbox: &Sandbox, kind: &str) -> Value {
    row_with(&sandbox.json(&["advise"]), "kind", kind)
}

fn cost_of(sandbox: &Sandbox, kind: &str, name: &str) -> Value {
    let row = row_with(&sandbox.json(&["tools", "--by", kind]), "name", name);
    assert!(row.is_object(), "no {kind} named {name}");
    row["cost_usd"].clone()
}

/// A result of 20,000 tokens that one request writes to the cache and two read.
fn carrying(tool: &str, input: Value) -> Claude {
    let mut claude = Claude::new(1);
    claude.prompt("look");
    let call = claude.call(tool, input, Tokens::new(0, 0, 10_000, 100));
    claude.result(&call, "text", false, json!({}));
    claude.reply("seen", Tokens::new(0, 10_000, 20_100, 100));
    claude.prompt("and?");
    claude.reply("so", Tokens::new(0, 30_100, 200, 100));
    claude.prompt("well?");
    claude.reply("yes", Tokens::new(0, 30_300, 200, 100));
    claude
}

fn whole_read() -> Claude {
    carrying("Read", json!({"file_path": "/work/dev/shop/cart.rs"}))
}

#[test]
fn a_result_costs_what_each_later_request_paid_for_it() {
    let sandbox = holding(&mut whole_read());
    assert_eq!(cost_of(&sandbox, "tool", "Read"), 0.087);
    let reads = finding(&sandbox, "file_reads");
    assert_eq!(reads["cost_usd"], 0.087);
    assert_eq!(reads["unlimited_usd"], 0.087);
    assert_eq!(reads["turns"][0]["prompt"], "look");
    let text = sandbox.run(&["advise"]).stdout;
    for expected in ["about $0.09", "cart.rs", "Do: ", "00000001#1", "estimates"] {
        assert!(text.contains(expected), "{text}");
    }
    let table = sandbox.run(&["tools"]).stdout;
    assert!(table.contains("Est. cost"), "{table}");
    assert!(table.contains("$0.09"), "{table}");
}

#[test]
fn the_cost_of_a_result_needs_no_text() {
    let sandbox = holding(&mut whole_read());
    sandbox.configure("[store]\ncontent = \"none\"");
    assert_eq!(cost_of(&sandbox, "tool", "Read"), 0.087);
    assert_eq!(finding(&sandbox, "large_results")["name"], "Read");
}

#[test]
fn a_compaction_ends_the_carrying() {
    let mut claude = whole_read();
    claude.line(json!({"type": "system", "subtype": "compact_boundary"}));
    claude.prompt("on");
    claude.reply("ok", Tokens::new(0, 10_000, 19_000, 100));
    assert_eq!(cost_of(&holding(&mut claude), "tool", "Read"), 0.087);
}

#[test]
fn reads_that_have_a_limit_get_no_advice_to_have_one() {
    let input = json!({"file_path": "/work/dev/shop/cart.rs", "limit": 900});
    let sandbox = holding(&mut carrying("Read", input));
    let ran = sandbox.run(&["advise"]);
    assert_eq!(ran.stdout, "");
    assert!(ran.stderr.contains("Nothing found"), "{}", ran.stderr);
}

#[test]
fn skills_servers_and_commands_are_carried_alike() {
    let sandbox = holding(&mut carrying("Skill", json!({"skill": "deploy"})));
    assert_eq!(cost_of(&sandbox, "skill", "deploy"), 0.087);
    assert_eq!(finding(&sandbox, "skill")["name"], "deploy");

    let sandbox = holding(&mut carrying("mcp__wiki__page", json!({})));
    assert_eq!(cost_of(&sandbox, "mcp", "wiki"), 0.087);
    assert_eq!(finding(&sandbox, "mcp_results")["name"], "wiki");

    let sandbox = holding(&mut carrying("Bash", json!({"command": "git diff main"})));
    assert_eq!(
        finding(&sandbox, "command_output")["parts"],
        json!([{"name": "git diff", "count": 1, "cost_usd": 0.087}])
    );
}

#[test]
fn a_request_recorded_after_its_own_results_does_not_hold_them() {
    let mut codex = Codex::new(1);
    // The command's request has 8,700 tokens of context and 80 of output.
    codex.prompt("go").command("ls", "files", 0);
    codex.reply("done", Tokens::new(10_080, 8700, 0, 10));
    assert_eq!(cost_of(&holding(&mut codex), "tool", "exec_command"), 0.025);
}

#[test]
fn a_subagent_type_costs_its_requests() {
    let mut claude = Claude::new(1);
    let input = json!({"subagent_type": "Explore", "prompt": "task"});
    claude.prompt("delegate");
    let call = claude.call("Task", input, Tokens::new(1000, 0, 0, 0));
    let mut helper = claude.subagent(2);
    helper.prompt("task");
    helper.reply("found", Tokens::new(50_000, 0, 0, 1000));
    claude.result(&call, "found", false, json!({"agentId": helper.agent_id}));
    let sandbox = holding(&mut claude);
    assert_eq!(cost_of(&sandbox, "subagent", "Explore"), Value::Null);
    sandbox.save(&mut helper);
    assert_eq!(cost_of(&sandbox, "subagent", "Explore"), 0.165);
}

#[test]
fn a_subagent_whose_call_never_ended_has_the_type_that_its_turn_asked_for() {
    let mut claude = Claude::new(1);
    let input = json!({"subagent_type": "Explore", "prompt": "task"});
    claude.prompt("delegate");
    claude.call("Task", input, Tokens::new(1000, 0, 0, 0));
    let mut helper = claude.subagent(2);
    helper.prompt("task");
    let sandbox = holding(helper.reply("so far", Tokens::new(50_000, 0, 0, 1000)));
    sandbox.save(&mut claude);
    assert_eq!(cost_of(&sandbox, "subagent", "Explore"), 0.165);
}

#[test]
fn a_tool_of_an_unpriced_model_is_not_free() {
    let mut claude = Claude::new(1);
    claude.model = "house-model".into();
    claude.turn("go", "ok");
    let sandbox = holding(&mut claude);
    assert_eq!(cost_of(&sandbox, "tool", "Bash"), Value::Null);
    assert!(sandbox.run(&["advise"]).stderr.contains("no price"));
}

fn long_session(later_requests: usize) -> Sandbox {
    let mut claude = Claude::new(1);
    claude.prompt("a").reply("ok", Tokens::new(0, 0, 20_000, 0));
    claude.prompt("b");
    claude.reply("ok", Tokens::new(0, 20_000, 100_000, 0));
    claude.prompt("c");
    for _ in 0..later_requests {
        claude.reply("ok", Tokens::new(0, 119_000, 1000, 0));
    }
    holding(&mut claude)
}

#[test]
fn compacting_is_advised_where_it_would_have_paid_for_itself() {
    let long = finding(&long_session(20), "long_context");
    assert_eq!(long["cost_usd"], 0.27);
    assert_eq!(long["count"], 1);
    assert_eq!(long["long_requests"], 21);
    assert_eq!(long["turns"][0]["turn_number"], 3);
    assert_eq!(finding(&long_session(5), "long_context"), Value::Null);
}

/// A request that caches 100,000 tokens and makes a call, then `between`, then a rebuild.
fn rebuilding(tool: &str, input: Value, between: impl Fn(&mut Claude, &str)) -> Sandbox {
    let mut claude = Claude::new(1);
    claude.prompt("go");
    let call = claude.call(tool, input, Tokens::new(0, 0, 100_000, 0));
    let sandbox = holding(&mut claude);
    sandbox.run(&["backfill"]);
    between(&mut claude, &call);
    sandbox.save(&mut claude);
    sandbox.run(&["backfill"]);
    sandbox.save(claude.reply("ok", Tokens::new(0, 20_000, 80_010, 0)));
    sandbox
}

fn end(claude: &mut Claude, call: &str) {
    claude.result(call, "ok", false, json!({}));
}

#[test]
fn a_wait_for_a_call_is_told_from_a_pause_after_it() {
    let waited = rebuilding("Edit", json!({}), |claude, call| {
        claude.time_ms += 6 * MINUTE;
        end(claude, call);
    });
    let found = finding(&waited, "rebuilds");
    assert_eq!(found["cause"], "waiting");
    assert_eq!(found["cost_usd"], 0.3);
    assert_eq!(found["parts"][0]["name"], "Edit");
    assert_eq!(waited.json(&["usage"])["rebuilds"]["waiting"], 0.3);

    let paused = rebuilding("Edit", json!({}), |claude, call| {
        end(claude, call);
        claude.time_ms += 6 * MINUTE;
        claude.prompt("back");
    });
    assert_eq!(finding(&paused, "rebuilds")["cause"], "idle");
}

#[test]
fn a_rebuild_is_advised_on_only_where_its_cause_shows() {
    let skill = rebuilding("Skill", json!({"skill": "deploy"}), end);
    assert_eq!(finding(&skill, "rebuilds")["cause"], "skill");

    let thinking = rebuilding("Edit", json!({}), |claude, call| {
        end(claude, call);
        claude.line(json!({
            "type": "user",
            "message": {"role": "user", "content": "think it over"},
            "thinkingMetadata": {"maxThinkingTokens": 31999},
        }));
    });
    assert_eq!(finding(&thinking, "rebuilds")["cause"], "thinking");

    let aside = rebuilding("Skill", json!({"skill": "deploy"}), |claude, call| {
        let result = json!({"type": "tool_result", "tool_use_id": call, "content": "ok"});
        let words = json!({"type": "text", "text": "and be quick"});
        let message = json!({"role": "user", "content": [result, words]});
        claude.line(json!({"type": "user", "message": message}));
    });
    assert_eq!(finding(&aside, "rebuilds")["cause"], "skill");

    let unknown = rebuilding("Edit", json!({}), end);
    assert_eq!(unknown.json(&["usage"])["rebuilds"]["other"], 0.3);
    assert_eq!(finding(&unknown, "rebuilds"), Value::Null);

    let mut claude = Claude::new(1);
    claude.prompt("a").reply("ok", Tokens::new(0, 0, 90_000, 0));
    claude.prompt("b");
    claude.reply("ok", Tokens::new(0, 20_000, 40_000, 0));
    let rewound = holding(&mut claude);
    assert_eq!(finding(&rewound, "rebuilds")["cause"], "shortened");
}

fn failing(runs: usize) -> Claude {
    let mut claude = Claude::new(1);
    claude.prompt("fix it");
    for run in 0..runs {
        let input = json!({"command": "cargo test"});
        claude.tool("Bash", input, "Exit code 101\n", true);
        if run == 0 {
            claude.tool("Edit", json!({}), "ok", false);
        }
    }
    claude
}

#[test]
fn a_retry_costs_the_requests_since_its_failure() {
    assert_eq!(
        finding(&holding(&mut failing(4)), "retries")["parts"],
        json!([{"name": "cargo test", "count": 3, "cost_usd": 0.020436}])
    );
    assert_eq!(finding(&holding(&mut failing(3)), "retries"), Value::Null);
}

#[test]
fn nothing_under_a_hundredth_of_the_selected_spend_is_told() {
    let sandbox = holding(&mut whole_read());
    let mut other = Claude::new(2);
    other.cwd = "/work/dev/essays".into();
    other.prompt("write");
    sandbox.save(other.reply("ok", Tokens::new(10, 0, 0, 600_000)));
    assert_eq!(sandbox.json(&["advise"])["rows"], json!([]));
    let of_shop = sandbox.json(&["advise", "--project", "shop"]);
    assert_eq!(of_shop["rows"][0]["kind"], "file_reads");
}

#[test]
fn a_plan_pays_off_by_its_own_agents_month() {
    let mut claude = Claude::new(1);
    claude.prompt("go");
    let sandbox = holding(claude.reply("ok", Tokens::new(100_000, 0, 0, 59_980_000)));
    let mut codex = Codex::new(2);
    codex.turn("go", "ok");
    sandbox.save(&mut codex);
    sandbox.configure("[plans]\nclaude = 200");
    let plans = &sandbox.json(&["usage", "--by", "month"])["plans"];
    assert_eq!(plans.as_array().unwrap().len(), 1);
    assert_eq!(plans[0]["times_paid_off"], 4.5);
    let text = sandbox.run(&["usage", "--by", "month"]).stdout;
    assert!(text.contains("an estimated 4.5 times over"), "{text}");

    for (settings, complaint) in [("claude = 0", "line 2"), ("clod = 20", "not an agent")] {
        sandbox.configure(&format!("[plans]\n{settings}"));
        let error = sandbox.try_run(&["usage", "--by", "month"]).stderr;
        assert!(error.contains(complaint), "{error}");
    }
}
