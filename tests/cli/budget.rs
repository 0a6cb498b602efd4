//! `[[budget]]` and `argos budget`.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Claude, Codex, Ran, Sandbox, Tokens};

pub const MINUTE: i64 = 60_000;
/// A thousand tokens of input cost a dollar.
pub const PRICES: &str = "[prices]\nhouse = { input = 1000.0, output = 0.0 }\n";

pub fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// argos in a zone where it is about noon, so that no day ends during a test.
pub fn at_noon(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let hours_west = now_ms() / (60 * MINUTE) % 24 - 12;
    let mut command = sandbox.command(arguments);
    command.env("TZ", format!("NOON{hours_west}"));
    command
}

pub fn run(sandbox: &Sandbox, arguments: &[&str]) -> Ran {
    at_noon(sandbox, arguments).output().unwrap().into()
}

pub fn session(number: u32) -> Claude {
    let mut claude = Claude::new(number);
    claude.model = "house".into();
    claude
}

pub fn spend(sandbox: &Sandbox, claude: &mut Claude, usd: f64, minutes_ago: i64) {
    claude.time_ms = now_ms() - minutes_ago * MINUTE;
    let tokens = Tokens::new((usd * 1000.0).round() as u64, 0, 0, 1);
    claude.prompt("a private wish").reply("Done.", tokens);
    sandbox.save(claude);
}

/// A request that comes with a reading of the five-hour limit.
pub fn use_limit(sandbox: &Sandbox, codex: &mut Codex, percent: f64, resets_ms: i64) {
    let window =
        json!({"used_percent": percent, "window_minutes": 300, "resets_at": resets_ms / 1000});
    codex.rate_limits = json!({"primary": window});
    codex
        .prompt("Go on")
        .reply("Done.", Tokens::new(9, 0, 0, 1));
    sandbox.save(codex);
}

#[test]
fn a_budget_counts_its_own_period_project_and_agent() {
    let sandbox = Sandbox::new();
    sandbox.configure(&format!(
        "{PRICES}[[budget]]\nper = 'day'\nusd = 10\n\
         [[budget]]\nper = 'day'\nusd = 2\nproject = 'Shop'\n\
         [[budget]]\nper = 'day'\nusd = 5\nagent = 'codex'"
    ));
    spend(&sandbox, &mut session(1), 50.0, 24 * 60);
    spend(&sandbox, &mut session(2), 3.0, 60);
    let mut blog = session(3);
    blog.cwd = "/work/dev/blog".into();
    spend(&sandbox, &mut blog, 1.0, 30);

    let ran = run(&sandbox, &["budget", "--json"]);
    assert_eq!(ran.code, Some(1), "{}", ran.stderr);
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    let rows = report["rows"].as_array().unwrap();
    let figures = |row: &Value| json!([row["spent_usd"], row["left_usd"], row["over"]]);
    assert_eq!(
        Value::from_iter(rows.iter().map(figures)),
        json!([[4.0, 6.0, false], [3.0, -1.0, true], [0.0, 5.0, false]])
    );
    // Between 12 and 13 of the day's 24 hours have passed.
    let projected = rows[0]["projected_usd"].as_f64().unwrap();
    assert!((7.3..=8.0).contains(&projected), "{projected}");
    assert!(run(&sandbox, &["budget"]).stdout.contains("$1.00 over"));
    let elsewhere = run(&sandbox, &["budget", "--project", "blog"]);
    assert_eq!(elsewhere.code, Some(0));
}

#[test]
fn bare_argos_names_only_what_is_close() {
    let sandbox = Sandbox::new();
    sandbox.configure(&format!(
        "{PRICES}[[budget]]\nper = 'day'\nusd = 10\nagent = 'claude'\n[[budget]]\nper = 'week'\nusd = 100"
    ));
    spend(&sandbox, &mut session(1), 8.5, 5);
    let mut codex = Codex::new(2);
    codex.time_ms = now_ms() - MINUTE;
    use_limit(&sandbox, &mut codex, 96.0, now_ms() + 25 * MINUTE);
    let text = run(&sandbox, &[]).stdout;
    assert!(
        text.contains("The claude day budget is at 85%: $8.50 of $10.00."),
        "{text}"
    );
    assert!(text.contains("The codex 5-hour limit is at 96%."), "{text}");
    assert!(!text.contains("week budget"), "{text}");
}

#[test]
fn a_wrong_budget_is_refused_with_its_line() {
    let sandbox = Sandbox::new();
    for (rest, line) in [
        ("usd = 5\nper = 'year'", 6),
        ("per = 'day'\nusd = 0", 6),
        ("per = 'day'\nusd = nan", 6),
        ("per = 'day'\nusd = '5'", 6),
        ("per = 'day'", 4),
        ("per = 'day'\nusd = 5\nat = [0.8]", 7),
        ("per = 'day'\nusd = 5\nagent = 'clod'", 7),
        ("per = 'day'\nusd = 5\nproject = '.'", 7),
        ("per = 'day'\nusd = 5\nmodel = 'opus'", 7),
        ("per = 'day'\nusd = 5\n[alerts]\ncommand = []", 8),
        ("per = 'day'\nusd = 5\n[alerts]\nwebhook = 'chat'", 8),
    ] {
        sandbox.configure(&format!(
            "[[budget]]\nper = 'day'\nusd = 1\n[[budget]]\n{rest}"
        ));
        let ran = sandbox.try_run(&["budget"]);
        assert_eq!(ran.code, Some(1), "{rest}");
        let place = format!("config.toml: line {line}:");
        assert!(ran.stderr.contains(&place), "{rest}: {}", ran.stderr);
    }
}
