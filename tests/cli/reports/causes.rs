//! Why a turn cost what it did: its split, cache rebuilds, sub-agents, and the current block.

use serde_json::{Value, json};

use super::{MINUTE, columns, now_ms};
use crate::support::{Claude, Codex, Sandbox, Tokens};

/// A turn that caches 100,000 tokens for five minutes or for an hour, then `between`, then a turn with these tokens.
fn second_turn(for_an_hour: bool, between: impl Fn(&mut Claude), tokens: Tokens) -> Value {
    let ask = |is_live: bool| {
        let sandbox = Sandbox::new();
        let mut claude = Claude::new(1);
        let lifetime = json!({"cache_creation": {"ephemeral_1h_input_tokens": if for_an_hour { 100_000 } else { 0 }}});
        claude.prompt("first").respond(
            &[json!({"type": "text", "text": "ok"})],
            Tokens::new(10, 0, 100_000, 100),
            lifetime,
        );
        if is_live {
            sandbox.save(&mut claude);
            sandbox.run(&["backfill"]);
        }
        between(&mut claude);
        let since = jiff::Timestamp::from_millisecond(claude.time_ms + 1)
            .unwrap()
            .to_string();
        sandbox.save(claude.prompt("second").reply("ok", tokens));
        sandbox.json(&["usage", "--by", "turn", "--since", &since])["rows"][0].clone()
    };
    assert_eq!(ask(true), ask(false));
    ask(false)
}

fn rebuilt(cause: &str, tokens: u64, cost: f64) -> Value {
    let mut rebuilds = json!({"count": 1, "tokens": tokens, "idle": 0.0, "model_switch": 0.0, "compaction": 0.0, "other": 0.0, "waiting": 0.0, "shortened": 0.0, "skill": 0.0, "thinking": 0.0});
    rebuilds[cause] = cost.into();
    rebuilds
}

#[test]
fn a_rebuild_is_cached_context_paid_for_again_and_has_a_cause() {
    let missed = Tokens::new(10, 20_000, 84_000, 1000);
    let wait = |minutes: i64| move |claude: &mut Claude| claude.time_ms += minutes * MINUTE;
    // 80,000 of the 84,000 written tokens were cached before. A write costs $3.75 for a million.
    let idle = second_turn(false, wait(6), missed);
    assert_eq!(idle["rebuilds"], rebuilt("idle", 80_000, 0.3));
    assert_eq!(
        idle["split"],
        json!({"output": 0.015, "new_input": 0.01503, "cache_reads": 0.006, "cache_rebuilds": 0.3, "subagents": 0.0, "unlogged": 0.0})
    );
    assert_eq!(
        [&idle["prompt"], &idle["turn_number"]],
        [&json!("second"), &json!(2)]
    );

    assert_eq!(
        second_turn(true, wait(6), missed)["rebuilds"],
        rebuilt("other", 80_000, 0.3)
    );
    assert_eq!(
        second_turn(true, wait(61), missed)["rebuilds"],
        rebuilt("idle", 80_000, 0.3)
    );
    let switch = |claude: &mut Claude| claude.model = "claude-opus-4-6".into();
    assert_eq!(
        second_turn(false, switch, missed)["rebuilds"],
        rebuilt("model_switch", 80_000, 0.5)
    );
    let compact = |claude: &mut Claude| {
        _ = claude.line(json!({"type": "system", "subtype": "compact_boundary"}))
    };
    assert_eq!(
        second_turn(false, compact, Tokens::new(0, 12_000, 8000, 50))["rebuilds"],
        rebuilt("compaction", 8000, 0.03)
    );
}

#[test]
fn a_context_that_only_grows_is_no_rebuild() {
    for tokens in [
        Tokens::new(10, 100_000, 60_000, 10),
        Tokens::new(10, 96_000, 9000, 10),
    ] {
        assert_eq!(second_turn(false, |_| (), tokens)["rebuilds"]["count"], 0);
    }
}

#[test]
fn codex_pays_for_a_rebuild_as_input() {
    let sandbox = Sandbox::new();
    let mut codex = Codex::new(1);
    codex
        .prompt("first")
        .reply("ok", Tokens::new(50_000, 0, 0, 100))
        .time_ms += 30 * MINUTE;
    sandbox.save(
        codex
            .prompt("second")
            .reply("ok", Tokens::new(52_000, 0, 0, 100)),
    );
    assert_eq!(
        sandbox.json(&["usage"])["rebuilds"],
        rebuilt("idle", 50_000, 0.125)
    );
    let table = sandbox.run(&["usage", "--by", "turn"]).stdout;
    assert!(
        table.contains(
            "· second · in “first”\n  ↻ 50.0k tokens paid for again: idle past the cache's lifetime"
        ),
        "{table}"
    );
}

#[test]
fn a_subagent_counts_toward_the_turn_that_started_it_even_after_that_has_ended() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let small = Tokens::new(1000, 0, 0, 0);
    let mut helper = claude.prompt("delegate").subagent(2);
    claude.reply("started", small).time_ms += MINUTE;
    claude.prompt("meanwhile").reply("ok", small);
    helper
        .prompt("task")
        .reply("early", Tokens::new(10_000, 0, 0, 0))
        .time_ms += 20 * MINUTE;
    sandbox.save(helper.reply("late", Tokens::new(20_000, 0, 0, 0)));
    sandbox.run(&["backfill"]);
    sandbox.save(&mut claude);
    let turns = sandbox.json(&["usage", "--by", "turn"]);
    assert_eq!(
        columns(&turns, &["prompt", "cost_usd"]),
        json!([["delegate", 0.093], ["meanwhile", 0.003]])
    );
    assert_eq!(turns["rows"][0]["split"]["subagents"], 0.09);
    let sessions = sandbox.json(&["sessions"]);
    assert_eq!(
        columns(&sessions, &["title", "turns", "subagents", "cost_usd"]),
        json!([["delegate", 2, 1, 0.096]])
    );
}

#[test]
fn the_current_block_has_a_burn_rate_and_feeds_the_status_line() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let mut other = Claude::new(2);
    (claude.time_ms, other.time_ms) = (now_ms() - 120 * MINUTE, now_ms() - 60 * MINUTE);
    sandbox.save(
        claude
            .prompt("go")
            .reply("ok", Tokens::new(1_000_000, 0, 0, 0)),
    );
    sandbox.save(
        other
            .prompt("go")
            .reply("ok", Tokens::new(2_000_000, 0, 0, 0)),
    );
    let block = &sandbox.json(&["usage", "--by", "block"])["current_blocks"][0];
    assert_eq!(block["cost_usd"], 9.0);
    assert!(
        (4.0..4.51).contains(&block["usd_per_hour"].as_f64().unwrap()),
        "{block}"
    );
    assert!(
        (17.0..22.6).contains(&block["projected_usd"].as_f64().unwrap()),
        "{block}"
    );

    let input = json!({"session_id": claude.session, "model": {"display_name": "Sonnet"}, "context_window": {"used_percentage": 42}});
    let input = std::fs::File::open(sandbox.write("input.json", input.to_string())).unwrap();
    // A zone in which it is about noon, so that both requests are today's.
    let zone = format!("Etc/GMT{:+}", now_ms() / (60 * MINUTE) % 24 - 12);
    let line = sandbox
        .command(&["statusline", "--timezone", &zone])
        .stdin(input)
        .output()
        .unwrap()
        .stdout;
    let line = String::from_utf8(line).unwrap();
    assert!(
        line.starts_with("Sonnet · context 42% · session $3.00 · today $9.00 · block $9.00 ($4."),
        "{line}"
    );
    assert!(
        sandbox
            .run(&["statusline", "--timezone", &zone])
            .stdout
            .starts_with("today $9.00 · claude block $9.00 (")
    );
    assert!(
        sandbox
            .run(&[])
            .stdout
            .contains("Current claude block: $9.00")
    );
}

#[test]
fn rows_past_the_limit_still_add_up() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    for millions in 1..=4 {
        claude
            .prompt("go")
            .reply("ok", Tokens::new(millions * 1_000_000, 0, 0, 0))
            .time_ms += 24 * 60 * MINUTE;
    }
    sandbox.save(&mut claude);
    for (by, rest, kept) in [
        ("turn", "3 more", "00000001#4"),
        ("day", "3 before", "2026-12-04"),
    ] {
        let table = sandbox.run(&["usage", "--by", by, "--limit", "1"]).stdout;
        for (start, cost) in [(rest, "$18.00"), (kept, "$12.00"), ("Total", "$30.00")] {
            assert!(
                table
                    .lines()
                    .any(|line| line.starts_with(start) && line.contains(cost)),
                "{table}"
            );
        }
    }
}

#[test]
fn an_unpriced_model_is_never_shown_as_free() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude
        .prompt("go")
        .reply("ok", Tokens::new(1_000_000, 0, 0, 0))
        .model = "house-model".into();
    sandbox.save(claude.reply("ok", Tokens::new(500, 0, 9, 0)));
    let report = sandbox.json(&["usage", "--by", "model"]);
    assert_eq!(
        columns(&report, &["cost_usd", "unpriced_requests"]),
        json!([[3.0, null], [null, 1]])
    );
    let table = sandbox.run(&["usage", "--by", "model"]).stdout;
    for expected in [
        "unpriced\n",
        "$3.00+\n",
        "[prices]\n  \"house-model\" = { input = _, cache_read = _, cache_write = _, cache_write_1h = _, output = _ }\n",
    ] {
        assert!(table.contains(expected), "{table}");
    }
}
