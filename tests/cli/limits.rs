//! Limits from a status line's input, the blocks that they fix, and installing the line.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::support::{Claude, Codex, Ran, Sandbox, Tokens, Transcript, eventually, of_kind};

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const SETTINGS: &str = ".claude/settings.json";

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

fn time(seconds: i64) -> String {
    format!("{:.3}", jiff::Timestamp::from_second(seconds).unwrap())
}

fn input(claude: &Claude, limits: Value) -> Value {
    json!({"session_id": claude.session, "cwd": claude.cwd, "rate_limits": limits})
}

fn five_hour(claude: &Claude, used: f64, reset: i64) -> Value {
    let window = json!({"used_percentage": used, "resets_at": reset});
    input(claude, json!({"five_hour": window}))
}

fn hand(sandbox: &Sandbox, mut command: std::process::Command, input: &Value) -> String {
    let file = File::open(sandbox.write("input.json", input.to_string())).unwrap();
    let ran = Ran::from(command.stdin(file).output().unwrap());
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    ran.stdout
}

/// The line, with nothing left running behind it.
fn draw(sandbox: &Sandbox, input: &Value) -> String {
    let command = sandbox.command(&["statusline", "--no-sync"]);
    hand(sandbox, command, input)
}

fn readings(events: &[Value]) -> Vec<f64> {
    let limits = of_kind(events, "rate_limit").into_iter();
    limits
        .map(|event| event["primary"]["used_percent"].as_f64().unwrap())
        .collect()
}

/// A session with a request of $3 at each of these times.
fn session(sandbox: &Sandbox, number: u32, times: &[i64]) -> Claude {
    let mut claude = Claude::new(number);
    claude.time_ms = (times[0] - 2) * 1000;
    claude.prompt("go");
    for time in times {
        claude.time_ms = (time - 1) * 1000;
        claude.reply("ok", Tokens::new(0, 0, 0, 200_000));
    }
    sandbox.save(&mut claude);
    sandbox.run(&["backfill"]);
    claude
}

#[test]
fn the_line_shows_the_true_limits_and_reset() {
    let sandbox = Sandbox::new();
    let claude = session(&sandbox, 1, &[now() - 2 * HOUR]);
    let limits = json!({
        "five_hour": {"used_percentage": 96, "resets_at": now() + 25 * MINUTE},
        "seven_day": {"used_percentage": 40.99999999, "resets_at": now() + 50 * HOUR},
        "spend_limit": {"used_percentage": 104.5, "resets_at": now() + 240 * HOUR},
    });
    let line = draw(&sandbox, &input(&claude, limits));
    let expected = "25m left) · 5-hour 96% (full in ~12m, resets in 25m) · weekly 41% · \
                    spend 104% (resets in 10d 0h)\n";
    assert!(line.ends_with(expected), "{line}");

    let limits = sandbox.json(&["limits"]);
    let limits = limits["now"].as_array().unwrap();
    let used: Vec<_> = limits.iter().map(|limit| &limit["used_percent"]).collect();
    assert_eq!(used, [96.0, 41.0, 104.5]);
    let table = sandbox.run(&["limits"]).stdout;
    for part in ["claude 5-hour", "just now", "full in ~", "lasts", "reached"] {
        assert!(table.contains(part), "{table}");
    }
    let prompt = sandbox.run(&["statusline"]).stdout;
    assert!(prompt.contains("left) · claude 5-hour 96% ("), "{prompt}");
    sandbox.assert_store_is_sound();
}

#[test]
fn a_budget_shows_once_it_is_close() {
    let sandbox = Sandbox::new();
    session(&sandbox, 1, &[now()]);
    let line = |usd| {
        sandbox.configure(&format!("[[budget]]\nper = \"month\"\nusd = {usd}"));
        sandbox.run(&["statusline"]).stdout
    };
    assert!(!line(30).contains("budget"));
    assert!(line(2).ends_with(" · month budget 150%\n"));
}

#[test]
fn only_a_change_of_the_account_is_an_event() {
    let sandbox = Sandbox::new();
    let busy = session(&sandbox, 1, &[now() - HOUR]);
    let idle = session(&sandbox, 2, &[now() - HOUR]);
    let unseen = Claude::new(3);
    let sessions = sandbox.json(&["sessions"]);
    let reset = now() + HOUR;
    let drawn = [
        (&busy, 50.0),
        (&busy, 50.0),
        (&idle, 30.0),
        (&busy, 51.0),
        (&idle, 30.0),
        (&idle, 51.0),
        (&unseen, 52.0),
        // The vendor may give use back.
        (&busy, 2.0),
        (&idle, 51.0),
    ];
    for (index, (claude, used)) in drawn.into_iter().enumerate() {
        draw(&sandbox, &five_hour(claude, used, reset));
        if index == 3 {
            sandbox.events();
        }
    }
    assert_eq!(readings(&sandbox.events()), [50.0, 51.0, 52.0, 2.0]);
    assert_eq!(sandbox.json(&["sessions"])["rows"], sessions["rows"]);
    assert!(!sandbox.path(".argos/limit-notes").exists());
}

#[test]
fn a_reading_is_stored_by_another_process() {
    let sandbox = Sandbox::new();
    let claude = session(&sandbox, 1, &[now() - HOUR]);
    let reset = now() + HOUR;
    let draw = |used| {
        let command = sandbox.command(&["statusline"]);
        hand(&sandbox, command, &five_hour(&claude, used, reset))
    };
    let writer = rusqlite::Connection::open(sandbox.path(".argos/store.db")).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert!(draw(10.0).contains("5-hour 10%"));
    drop(writer);
    eventually("a detached process stores it", || {
        readings(&sandbox.stored_events()) == [10.0]
    });
    let _watcher = sandbox.watch();
    self::draw(&sandbox, &five_hour(&claude, 11.0, reset));
    eventually("the watcher stores it", || {
        readings(&sandbox.stored_events()) == [10.0, 11.0]
    });
}

#[test]
fn records_that_outlive_their_commit_add_nothing() {
    let sandbox = Sandbox::new();
    let claude = session(&sandbox, 1, &[now() - HOUR]);
    let reset = now() + HOUR;
    draw(&sandbox, &five_hour(&claude, 10.0, reset));
    draw(&sandbox, &five_hour(&Claude::new(2), 10.0, reset));
    draw(&sandbox, &five_hour(&claude, 11.0, reset));
    let files = fs::read_dir(sandbox.path(".argos/limit-notes")).unwrap();
    let paths = files.map(|file| file.unwrap().path());
    let records: Vec<_> = paths.map(|path| (fs::read(&path).unwrap(), path)).collect();
    sandbox.events();
    for (bytes, path) in records {
        sandbox.write(path, bytes);
    }
    assert_eq!(readings(&sandbox.events()), [10.0, 11.0]);
}

#[test]
fn an_excluded_session_and_wrong_figures_leave_nothing() {
    let sandbox = Sandbox::new();
    sandbox.configure("exclude = [\"/work/secret\"]");
    let claude = session(&sandbox, 1, &[now() - HOUR]);
    let reset = now() + HOUR;
    let mut excluded = five_hour(&Claude::new(2), 10.0, reset);
    excluded["workspace"] = json!({"project_dir": "/work/secret"});
    assert!(draw(&sandbox, &excluded).contains("5-hour 10%"));
    for wrong in [
        json!(null),
        json!([1]),
        json!({"five_hour": "full"}),
        json!({"five_hour": {"used_percentage": -1, "resets_at": reset}}),
        json!({"five_hour": {"used_percentage": null, "resets_at": 1e300}}),
        json!({"five_hour": {"used_percentage": 99, "resets_at": now() - 1}}),
    ] {
        let line = draw(&sandbox, &input(&claude, wrong));
        assert!(
            line.contains("session $3.00") && !line.contains("99%"),
            "{line}"
        );
    }
    assert!(readings(&sandbox.events()).is_empty());
    assert!(!sandbox.stores("/work/secret"));
    draw(&sandbox, &five_hour(&claude, 10.0, reset));
    assert_eq!(readings(&sandbox.events()), [10.0]);
}

#[test]
fn a_known_reset_parts_the_blocks_to_the_second() {
    let sandbox = Sandbox::new();
    let start = (now() - 2 * HOUR) / HOUR * HOUR + 7 * MINUTE;
    let claude = session(&sandbox, 1, &[start - 20, start + 20, start + HOUR]);
    let line = draw(&sandbox, &five_hour(&claude, 10.0, start + 5 * HOUR));
    assert!(line.contains("block $6.00"), "{line}");
    for by in ["block", "block,turn"] {
        let usage = sandbox.json(&["usage", "--by", by]);
        let rows = usage["rows"].as_array().unwrap().iter();
        let rows: Vec<_> = rows
            .map(|row| json!([row["block"], row["cost_usd"]]))
            .collect();
        let inferred = json!([time(start - 7 * MINUTE), 3.0]);
        assert_eq!(rows, [inferred, json!([time(start), 6.0])]);
        let current = usage["current_blocks"].as_array().unwrap();
        assert_eq!(current.len(), 1);
        assert_eq!(current[0]["end"], time(start + 5 * HOUR));
        assert_eq!(current[0]["basis"], "recorded");
    }
}

#[test]
fn the_pace_is_that_of_the_last_hour() {
    let sandbox = Sandbox::new();
    let mut codex = Codex::new(1);
    let reset = now() + 2 * HOUR;
    for (minutes_ago, used) in [(170, 5.0), (35, 40.0), (5, 60.0)] {
        codex.time_ms = (now() - minutes_ago * MINUTE) * 1000;
        let window = json!({"used_percent": used, "window_minutes": 300, "resets_at": reset});
        codex.rate_limits = json!({"limit_id": "codex", "primary": window});
        codex.turn("go", "");
    }
    sandbox.save(&mut codex);
    let limit = &sandbox.json(&["limits"])["now"][0];
    let pace = limit["percent_per_hour"].as_f64().unwrap();
    assert!((38.0..41.0).contains(&pace), "{limit}");
    let reached = limit["reached_at"].as_str().unwrap().to_owned();
    let expected = time(now() + 52 * MINUTE)..time(now() + 57 * MINUTE);
    assert!(expected.contains(&reached), "{limit}");
    let table = sandbox.run(&["limits"]).stdout;
    assert!(table.contains("m ago  full in ~5"), "{table}");
}

fn settings(sandbox: &Sandbox) -> Value {
    serde_json::from_slice(&fs::read(sandbox.path(SETTINGS)).unwrap()).unwrap()
}

#[test]
fn installing_is_undone() {
    let sandbox = Sandbox::new();
    sandbox.run(&["statusline", "install"]);
    let command = settings(&sandbox)["statusLine"]["command"].clone();
    assert!(command.as_str().unwrap().ends_with(" statusline"));
    let again = sandbox.run(&["statusline", "install"]);
    assert!(again.stdout.contains("already"));
    sandbox.run(&["statusline", "uninstall"]);
    assert_eq!(settings(&sandbox), json!({}));

    for untouched in [
        r#"{"statusLine": {"command": "argos statusline | tr a b"}}"#,
        r#"{"statusLine": "mine"}"#,
        "{ not json",
    ] {
        let path = sandbox.write(SETTINGS, untouched);
        sandbox.try_run(&["statusline", "install"]);
        sandbox.try_run(&["statusline", "uninstall"]);
        assert_eq!(fs::read_to_string(path).unwrap(), untouched);
    }
}

#[cfg(unix)]
#[test]
fn the_users_own_line_goes_on_working() {
    let sandbox = Sandbox::new();
    let claude = session(&sandbox, 1, &[now() - HOUR]);
    let theirs = r#"printf '\033[1m%s' "it's $(grep -c session_id)" # mine"#;
    let before = json!({"statusLine": {"type": "command", "command": theirs, "padding": 2}});
    let before = format!("{before:#}\n");
    let path = sandbox.write(SETTINGS, &before);

    fs::create_dir_all(sandbox.path("shop/.git")).unwrap();
    let mut in_project = sandbox.command(&["statusline", "install", "--project"]);
    let refused = Ran::from(
        in_project
            .current_dir(sandbox.path("shop"))
            .output()
            .unwrap(),
    );
    assert!(refused.stderr.contains("would hide"), "{}", refused.stderr);

    sandbox.run(&["statusline", "install"]);
    sandbox.run(&["statusline", "install"]);
    let installed = settings(&sandbox);
    let command = installed["statusLine"]["command"].as_str().unwrap();
    let shown = || {
        let shell = sandbox.program(&["sh", "-c", command]);
        hand(&sandbox, shell, &input(&claude, json!({})))
    };
    assert!(shown().starts_with("\x1b[1mit's 1\nsession $3.00"));
    sandbox.configure("not toml");
    assert!(shown().starts_with("\x1b[1mit's 1\nargos: "));
    sandbox.run(&["statusline", "uninstall"]);
    assert_eq!(fs::read_to_string(path).unwrap(), before);
}
