//! What the watcher warns of, and where that goes.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use serde_json::{Value, json};

use crate::budget::{MINUTE, PRICES, at_noon, now_ms, run, session, spend, use_limit};
use crate::support::{Codex, Receiver, Running, Sandbox, eventually, fields, ndjson};

const TO_FILE: &str = "[alerts]\ncommand = ['sh', '-c', 'cat >> told']\n";
const TEN_A_DAY: &str = "[[budget]]\nper = 'day'\nusd = 10\n";

fn configured(settings: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.configure(&format!("{PRICES}{}", settings.concat()));
    sandbox
}

/// Whether the store has a cursor of the consumer that raises alerts, and that is at its end.
fn is_all_judged(sandbox: &Sandbox) -> bool {
    let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY;
    let query =
        "SELECT seq = head FROM cursors, meta WHERE name = 'alerts+raise' AND state NOTNULL";
    rusqlite::Connection::open_with_flags(sandbox.path(".argos/store.db"), flags)
        .and_then(|db| db.query_row(query, [], |row| row.get(0)))
        .unwrap_or(false)
}

fn watch(sandbox: &Sandbox) -> Running {
    let watcher = sandbox.start(at_noon(sandbox, &["watch"]));
    eventually("it looks for alerts", || is_all_judged(sandbox));
    watcher
}

/// One field of each alert, once all that was written has been read and judged.
fn raised(sandbox: &Sandbox, field: &str) -> Vec<Value> {
    sandbox.events();
    eventually("all is judged", || is_all_judged(sandbox));
    fields(&sandbox.stored_events(), "alert", field)
}

fn read(sandbox: &Sandbox, file: &str) -> String {
    fs::read_to_string(sandbox.path(file)).unwrap_or_default()
}

/// What the command got, once that is so many alerts.
fn told(sandbox: &Sandbox, count: usize) -> Vec<Value> {
    eventually("the command has them", || {
        read(sandbox, "told").matches('\n').count() >= count
    });
    ndjson(&read(sandbox, "told"))
}

#[test]
fn a_crossing_reaches_every_channel_and_sink() {
    let mut statuses = [503].into_iter();
    let chat = Receiver::start(move |_| statuses.next().unwrap_or(200));
    let sink = Receiver::start(|_| 200);
    let sandbox = configured(&[
        TEN_A_DAY,
        TO_FILE,
        &format!("desktop = true\nwebhook = '{}'\n", chat.url),
        &format!(
            "[[sink]]\nname = 'all'\ntype = 'http'\nurl = '{}'",
            sink.url
        ),
    ]);
    let fake = if cfg!(target_os = "macos") {
        "bin/osascript"
    } else {
        "bin/notify-send"
    };
    let fake = sandbox.write(fake, "#!/bin/sh\necho \"$@\" >> shown\n");
    fs::set_permissions(fake, fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = at_noon(&sandbox, &["watch"]);
    command.env(
        "PATH",
        format!("{}:/usr/bin:/bin", sandbox.path("bin").display()),
    );
    let _watcher = sandbox.start(command);
    eventually("it looks for alerts", || is_all_judged(&sandbox));
    spend(&sandbox, &mut session(1), 8.0, 0);

    let alert = &told(&sandbox, 1)[0];
    assert_eq!(alert["reason"], "budget");
    assert_eq!(alert["threshold"], 80.0);
    assert!(!alert.to_string().contains("private"), "{alert}");
    let message = alert["message"].as_str().unwrap();
    assert!(
        message.starts_with("The day budget is at 80%: $8.00 of $10.00."),
        "{message}"
    );
    eventually("the desktop shows it", || {
        read(&sandbox, "shown").contains(message)
    });
    eventually("the chat has it", || !chat.accepted().is_empty());
    let post: Value = serde_json::from_slice(&chat.accepted()[0].body).unwrap();
    assert_eq!(post, json!({"text": format!("argos: {message}")}));
    eventually("the sink has it", || {
        let mut requests = sink.accepted().into_iter();
        requests.any(|request| String::from_utf8_lossy(&request.body).contains(message))
    });
}

#[test]
fn history_raises_nothing() {
    let sandbox = configured(&[TEN_A_DAY, TO_FILE]);
    let mut claude = session(1);
    spend(&sandbox, &mut claude, 9.0, 1);
    let _watcher = watch(&sandbox);
    spend(&sandbox, &mut claude, 0.5, 0);
    assert_eq!(raised(&sandbox, "threshold"), [0.0; 0]);
    spend(&sandbox, &mut claude, 0.5, 0);
    assert_eq!(raised(&sandbox, "threshold"), [100.0]);
}

#[test]
fn kills_lose_and_double_nothing() {
    let thresholds: Vec<f64> = (1..=40).map(f64::from).collect();
    let budget = format!("[[budget]]\nper = 'day'\nusd = 10\nat = {thresholds:?}\n");
    let sandbox = configured(&[&budget, TO_FILE]);
    let mut watcher = watch(&sandbox);
    for round in 0..20 {
        spend(&sandbox, &mut session(round + 1), 0.2, 0);
        std::thread::sleep(Duration::from_millis(fastrand::u64(
            ..20 * u64::from(round + 1),
        )));
        drop(watcher);
        watcher = sandbox.start(at_noon(&sandbox, &["watch"]));
    }
    assert_eq!(raised(&sandbox, "threshold"), thresholds);
    told(&sandbox, 40);
    drop(watcher);
    run(&sandbox, &["backfill"]);
    let mut got = fields(&told(&sandbox, 40), "alert", "threshold");
    got.sort_by_key(|threshold| threshold.as_f64().unwrap() as u64);
    assert_eq!(got, thresholds);
    sandbox.assert_store_is_sound();
}

#[test]
fn a_kill_at_the_moment_of_delivery_doubles_nothing() {
    let kills_its_watcher =
        "[alerts]\ncommand = ['sh', '-c', '[ -e told ] || kill -9 $(cat pid); cat >> told']\n";
    let sandbox = configured(&[TEN_A_DAY, kills_its_watcher]);
    let mut first = watch(&sandbox);
    sandbox.write("pid", first.child.id().to_string());
    spend(&sandbox, &mut session(1), 8.0, 0);
    first.ends();
    told(&sandbox, 1);
    spend(&sandbox, &mut session(2), 2.0, 0);
    let _second = watch(&sandbox);
    assert_eq!(
        fields(&told(&sandbox, 2), "alert", "threshold"),
        [80.0, 100.0]
    );
}

#[test]
fn a_hanging_command_holds_up_no_later_alert() {
    let hangs = "[alerts]\ncommand = ['sh', '-c', 'cat >> told; while [ -e \"$HOME/told\" ]; do sleep 1; done']\n";
    let sandbox = configured(&[TEN_A_DAY, hangs]);
    let watcher = watch(&sandbox);
    spend(&sandbox, &mut session(1), 11.0, 0);
    assert_eq!(told(&sandbox, 2).len(), 2);
    assert!(!watcher.log().contains("was ended"), "{}", watcher.log());
}

#[test]
fn a_forgotten_alert_is_gone_and_not_raised_again() {
    let sandbox = configured(&[TEN_A_DAY]);
    let _watcher = watch(&sandbox);
    spend(&sandbox, &mut session(1), 7.5, 0);
    raised(&sandbox, "threshold");
    let mut second = session(2);
    spend(&sandbox, &mut second, 1.0, 0);
    assert_eq!(raised(&sandbox, "session_id"), [second.session.as_str()]);
    sandbox.run(&["forget", "--session", &second.session, "--yes"]);
    spend(&sandbox, &mut session(3), 1.0, 0);
    assert_eq!(raised(&sandbox, "threshold"), [0.0; 0]);
}

#[test]
fn a_limit_warns_once_in_each_window() {
    let sandbox = configured(&[TO_FILE]);
    let reset = now_ms() + 60 * MINUTE;
    let mut codex = Codex::new(1);
    codex.time_ms = now_ms() - 2 * MINUTE;
    use_limit(&sandbox, &mut codex, 85.0, reset);
    let _watcher = watch(&sandbox);
    codex.time_ms = now_ms();
    use_limit(&sandbox, &mut codex, 90.0, reset);
    use_limit(&sandbox, &mut codex, 100.0, reset);
    assert_eq!(raised(&sandbox, "threshold"), [100.0]);
    use_limit(&sandbox, &mut codex, 100.5, reset + MINUTE);
    use_limit(&sandbox, &mut codex, 81.0, reset + 300 * MINUTE);
    use_limit(&sandbox, &mut codex, 82.0, reset + 301 * MINUTE);
    assert_eq!(raised(&sandbox, "used_percent"), [100.0, 81.0]);
}

#[test]
fn a_session_far_above_the_norm_warns_once() {
    let sandbox = configured(&[TO_FILE]);
    let mut earlier = session(1);
    for hours in (1..=10).rev() {
        spend(&sandbox, &mut earlier, 2.0, hours * 60);
    }
    let _watcher = watch(&sandbox);
    let mut claude = session(2);
    spend(&sandbox, &mut claude, 4.0, 0);
    spend(&sandbox, &mut session(3), 4.0, 0);
    assert_eq!(raised(&sandbox, "reason"), [""; 0]);
    spend(&sandbox, &mut claude, 3.0, 0);
    assert_eq!(raised(&sandbox, "spent_usd"), [7.0]);
    spend(&sandbox, &mut claude, 9.0, 0);
    assert_eq!(raised(&sandbox, "usual_usd"), [2.0]);
}

#[test]
fn only_the_same_failing_call_is_a_loop() {
    let sandbox = configured(&[TO_FILE]);
    let _watcher = watch(&sandbox);
    let mut claude = session(1);
    claude.time_ms = now_ms();
    claude.prompt("Deploy it");
    let mut call = |command: &str, failed: bool| {
        claude.tool(
            "Bash",
            json!({"command": command}),
            "private output",
            failed,
        );
        sandbox.save(&mut claude);
    };
    for failed in [true, true, true, false, true, true, true] {
        call("./private.sh", failed);
    }
    call("./other.sh", true);
    assert_eq!(raised(&sandbox, "reason"), [""; 0]);
    call("./private.sh", true);
    call("./private.sh", true);
    assert_eq!(raised(&sandbox, "failures"), [4]);
    let alert = told(&sandbox, 1)[0].to_string();
    assert!(
        alert.contains("the same failing Bash call") && !alert.contains("private"),
        "{alert}"
    );
}

#[test]
fn a_sample_goes_to_each_channel_and_a_broken_one_is_named() {
    let chat = Receiver::start(|_| 404);
    let sandbox = configured(&[TO_FILE, &format!("webhook = '{}/secret-key'", chat.url)]);
    let ran = run(&sandbox, &["budget", "--test"]);
    assert_eq!(ran.code, Some(1));
    assert!(
        ran.stderr.contains("webhook: it answered 404"),
        "{}",
        ran.stderr
    );
    assert!(!ran.stderr.contains("secret-key"), "{}", ran.stderr);
    assert_eq!(told(&sandbox, 1)[0]["reason"], "test");
    assert!(sandbox.events().is_empty());
}
