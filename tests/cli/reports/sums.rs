//! Every grouping under every filter agrees with a plain sum of the events.

use std::collections::BTreeMap;

use jiff::{Timestamp, ToSpan};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{MINUTE, columns};
use crate::support::{Claude, Codex, Sandbox, Tokens, of_kind};

const KEYS: [&str; 11] = [
    "hour", "day", "week", "month", "model", "agent", "project", "branch", "session", "turn",
    "block",
];
const FIGURES: [&str; 6] = [
    "input",
    "cache_read",
    "cache_write",
    "output",
    "reasoning",
    "cost_usd",
];
const FILTERS: [(&str, &str); 7] = [
    ("project", "shop"),
    ("branch", "fix"),
    ("agent", "claude"),
    ("model", "gpt-5.4"),
    ("model", "claude-opus-4-6"),
    ("since", "2026-11-01T03:07:30Z"),
    ("until", "2026-11-02T05:20:00Z"),
];
/// 2026-10-31T12:00:00Z. A month ends, a week ends and New York's clocks change within two days.
const START_MS: i64 = 1_793_448_000_000;

#[derive(Clone, Debug)]
struct Turn {
    pause_minutes: i64,
    model: usize,
    branch: &'static str,
    tokens: Tokens,
    has_subagent: bool,
}

fn turns() -> impl Strategy<Value = Vec<Turn>> {
    let tokens = (1..9000u64, 0..300_000u64, 0..50_000u64, 1..4000u64)
        .prop_map(|(a, b, c, d)| Tokens::new(a, b, c, d));
    let turn = (
        prop_oneof![0..20i64, 0..900i64],
        0..3usize,
        select(&["main", "fix"][..]),
        tokens,
        any::<bool>(),
    );
    let turn = turn.prop_map(
        |(pause_minutes, model, branch, tokens, has_subagent)| Turn {
            pause_minutes,
            model,
            branch,
            tokens,
            has_subagent,
        },
    );
    prop::collection::vec(turn, 1..12)
}

fn write_history(sandbox: &Sandbox, sessions: &[(bool, &str, Vec<Turn>)]) {
    for (number, (is_claude, project, turns)) in (1..).zip(sessions) {
        let cwd = format!("/work/dev/{project}");
        let mut claude = Claude::new(number);
        let mut codex = Codex::with(
            number,
            json!({"cwd": cwd, "timestamp": "2026-10-31T12:00:00Z"}),
        );
        (claude.cwd, claude.time_ms) = (cwd, START_MS);
        for (index, turn) in (1..).zip(turns) {
            claude.time_ms += turn.pause_minutes * MINUTE;
            codex.time_ms += turn.pause_minutes * MINUTE;
            claude.model =
                ["claude-opus-4-6", "claude-sonnet-4-5", "house-model"][turn.model].into();
            codex.model = ["gpt-5.4", "gpt-5.4-mini", "gpt-5.5"][turn.model].into();
            claude.branch = turn.branch.into();
            codex
                .prompt("go")
                .command("ls", "", 0)
                .reply("done", turn.tokens);
            claude
                .prompt("go")
                .tool("Bash", json!({"command": "ls"}), "", false);
            if turn.has_subagent && *is_claude {
                sandbox.save(
                    claude
                        .subagent(100 * number + index)
                        .prompt("task")
                        .reply("found", turn.tokens),
                );
            }
            claude.reply("done", turn.tokens);
        }
        if *is_claude {
            sandbox.save(&mut claude)
        } else {
            sandbox.save(&mut codex)
        }
        // Some sessions share a block of the store, and some do not.
        if number % 2 == 0 {
            sandbox.run(&["backfill"]);
        }
    }
}

fn time(value: &Value) -> Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

fn key_of(key: &str, event: &Value, events: &[Value], zone: &str) -> String {
    let at = time(&event["time"]);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let date = at.in_tz(zone).unwrap().date();
    let root = event.get("root_session_id").unwrap_or(&event["session_id"]);
    match key {
        "hour" => at
            .in_tz(zone)
            .unwrap()
            .strftime("%Y-%m-%dT%H:00")
            .to_string(),
        "day" => date.to_string(),
        "week" => (date - i64::from(date.weekday().to_monday_zero_offset()).days()).to_string(),
        "month" => date.to_string()[..7].into(),
        "session" => text(root),
        "turn" => {
            // A sub-agent works for the turn that started it.
            let start = events
                .iter()
                .find(|other| other["session_id"] == event["session_id"])
                .unwrap();
            let at = if *root == event["session_id"] {
                at
            } else {
                time(&start["time"])
            };
            let prompts = of_kind(events, "prompt")
                .into_iter()
                .filter(|prompt| prompt["session_id"] == *root);
            text(
                &prompts
                    .filter(|prompt| time(&prompt["time"]) <= at)
                    .max_by_key(|prompt| time(&prompt["time"]))
                    .unwrap()["turn_id"],
            )
        }
        "block" => {
            let own = of_kind(events, "usage")
                .into_iter()
                .filter(|other| other["agent"] == event["agent"]);
            let mut seconds: Vec<_> = own
                .map(|other| time(&other["time"]).as_second())
                .filter(|&second| second <= at.as_second())
                .collect();
            seconds.sort();
            let start = seconds.iter().fold(0, |start, &second| {
                if second < start + 5 * 3600 {
                    start
                } else {
                    second / 3600 * 3600
                }
            });
            format!("{:.3}", Timestamp::from_second(start).unwrap())
        }
        field => text(&event[field]),
    }
}

fn add(sum: &mut [f64; 7], figures: &Value) {
    FIGURES
        .iter()
        .zip(&mut *sum)
        .for_each(|(name, sum)| *sum += figures[name].as_f64().unwrap_or(0.0));
    sum[6] += figures["requests"].as_f64().unwrap_or(1.0);
}

#[track_caller]
fn assert_sum(figures: &Value, expected: &[f64; 7]) {
    let mut found = [0.0; 7];
    add(&mut found, figures);
    assert!(
        found
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() < 1e-6),
        "{figures} is not {expected:?}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn groupings_and_filters_agree_with_the_events(
        sessions in prop::collection::vec((any::<bool>(), select(&["shop", "결제"][..]), turns()), 1..6),
        questions in prop::collection::vec((subsequence(&KEYS, 1..=3).prop_shuffle(), subsequence(&FILTERS, 0..=2)), 6),
        zone in select(&["UTC", "Asia/Kathmandu", "America/New_York"][..]),
    ) {
        let sandbox = Sandbox::new();
        write_history(&sandbox, &sessions);
        let events = sandbox.events();
        for (mut by, mut filters) in questions {
            filters.dedup_by_key(|(name, _)| *name);
            let mut flags: Vec<_> = filters.iter().map(|(name, value)| format!("--{name}={value}")).collect();
            flags.push(format!("--timezone={zone}"));
            let ask = |command: &[&str]| sandbox.json(&command.iter().copied().chain(flags.iter().map(String::as_str)).collect::<Vec<_>>());
            let report = ask(&["usage", "--by", &by.join(",")]);
            by.extend(by.contains(&"block").then_some("agent"));

            let is_selected = |event: &&Value| filters.iter().all(|&(name, value)| match name {
                "since" => time(&event["time"]) >= value.parse().unwrap(),
                "until" => time(&event["time"]) < value.parse().unwrap(),
                field => event[field] == value,
            });
            let mut expected = BTreeMap::new();
let mut total = [0.0; 7];
            for event in of_kind(&events, "usage").into_iter().filter(is_selected) {
                let keys: Value = by.iter().map(|key| key_of(key, event, &events, zone)).collect();
                add(expected.entry(keys.to_string()).or_insert([0.0; 7]), event);
                add(&mut total, event);
            }
            let rows = report["rows"].as_array().unwrap();
            prop_assert_eq!(rows.len(), expected.len());
            for (row, keys) in rows.iter().zip(columns(&report, &by).as_array().unwrap()) {
                assert_sum(row, &expected[&keys.to_string()]);
            }
            assert_sum(&report["totals"], &total);
            assert_sum(&ask(&["sessions"])["totals"], &total);
            let split: f64 = report["split"].as_object().unwrap().values().filter_map(Value::as_f64).sum();
            prop_assert!((split - total[5]).abs() < 1e-6);
        }
    }
}
