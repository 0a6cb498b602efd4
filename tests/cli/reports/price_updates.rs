//! `argos prices`, and updates from files and from a server on loopback.

use serde_json::{Value, json};

use super::columns;
use crate::support::{Answer, Claude, Receiver, Sandbox, Tokens, fields};

/// Price data with one model.
fn feed(id: &str, prices: Value) -> String {
    let names = json!({"or": [{"starts_with": id}, {"equals": "nova-latest"}]});
    let model = json!({"id": id, "match": names, "prices": prices});
    json!([{"id": "anthropic", "name": "Anthropic", "api_pattern": "x", "models": [model]}])
        .to_string()
}

fn flat(input: f64) -> Value {
    json!({"input_mtok": input, "output_mtok": 10})
}

fn update(sandbox: &Sandbox, data: &str) -> String {
    let file = sandbox.write("data.json", data);
    sandbox
        .run(&["prices", "update", "--from", file.to_str().unwrap()])
        .stdout
}

/// One session, whose requests have so many input tokens.
fn with_requests(model: &str, sizes: &[u64]) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.model = model.into();
    claude.time_ms = "2026-12-01T12:00:00Z"
        .parse::<jiff::Timestamp>()
        .unwrap()
        .as_millisecond();
    claude.prompt("go");
    for &size in sizes {
        claude.reply("ok", Tokens::new(size, 0, 0, 0));
    }
    sandbox.save(&mut claude);
    sandbox
}

fn cost(sandbox: &Sandbox) -> Value {
    sandbox.json(&["usage"])["totals"]["cost_usd"].clone()
}

#[test]
fn prices_tells_a_models_rates_and_their_source() {
    let sandbox = with_requests("house-model", &[1000]);
    let first_row = || {
        let report = sandbox.json(&["prices", "--limit", "1"]);
        columns(&report, &["model", "requests", "input", "source"])
    };
    assert_eq!(first_row(), json!([["house-model", 1, null, null]]));
    assert!(
        sandbox
            .run(&["prices"])
            .stdout
            .contains("argos prices update")
    );
    sandbox.configure("[prices]\nhouse-model = { input = 2, output = 10 }");
    assert_eq!(first_row(), json!([["house-model", 1, 2.0, "config.toml"]]));

    let sonnet = sandbox.json(&["prices", "anthropic/claude-sonnet-4.5"]);
    assert_eq!(
        columns(&sonnet, &["priced_as", "input_over", "input"]),
        json!([
            ["claude-sonnet-4-5", 0, 3.0],
            ["claude-sonnet-4-5", 200_000, 6.0]
        ])
    );
    assert_eq!(sandbox.try_run(&["prices", "no-such-model"]).code, Some(1));
}

#[test]
fn an_update_prices_stored_history_and_leaves_other_models_their_prices() {
    let sandbox = with_requests("nova-latest", &[100_000]);
    assert_eq!(cost(&sandbox), Value::Null);
    let said = update(&sandbox, &feed("claude-nova-7", flat(2.0)));
    assert!(
        said.contains("Now priced, 1 model: claude-nova-7."),
        "{said}"
    );
    assert_eq!(cost(&sandbox), 0.2);
    assert!(sandbox.run(&["prices"]).stdout.contains("data.json"));
    assert!(
        sandbox
            .run(&["prices", "gpt-5.5"])
            .stdout
            .contains("built in")
    );
    assert_eq!(
        sandbox.try_run(&["prices", "claude-nova-7-1"]).code,
        Some(1)
    );
}

#[test]
fn an_update_has_dates_and_peak_hours() {
    let sandbox = with_requests("claude-sonnet-4-6", &[100_000]);
    for (constraint, expected) in [
        (json!({"start_date": "2026-12-01"}), 0.7),
        (json!({"start_date": "2026-12-02"}), 0.1),
        (
            json!({"start_time": "23:00:00Z", "end_time": "13:00:00Z"}),
            0.7,
        ),
        (
            json!({"start_time": "12:00:00+02:00", "end_time": "13:00:00+02:00"}),
            0.1,
        ),
    ] {
        let prices =
            json!([{"prices": flat(1.0)}, {"constraint": constraint, "prices": flat(7.0)}]);
        update(&sandbox, &feed("claude-sonnet-4-6", prices));
        assert_eq!(cost(&sandbox), expected, "{constraint}");
    }
}

#[test]
fn older_data_takes_no_later_price_away() {
    let sandbox = with_requests("glm-5.3-flash", &[100_000]);
    let promotion = json!({"input_mtok": 0.075, "cache_read_mtok": 0.015, "output_mtok": 0.25});
    update(&sandbox, &feed("glm-5.3-flash", promotion));
    assert_eq!(cost(&sandbox), 0.015);
}

#[test]
fn a_threshold_of_any_size_is_exact_in_every_report() {
    let sandbox = with_requests("claude-nova-7", &[140_000, 150_000, 160_000, 300_000]);
    let input = json!({"base": 1, "tiers": [{"start": 150_000, "price": 10}]});
    let prices = json!({"input_mtok": input, "output_mtok": 10});
    update(&sandbox, &feed("claude-nova-7", prices));
    assert_eq!(
        fields(&sandbox.events(), "usage", "cost_usd"),
        [0.14, 0.15, 1.6, 3.0]
    );
    for key in ["day", "model", "session", "turn"] {
        let report = sandbox.json(&["usage", "--by", key]);
        assert_eq!(
            columns(&report, &["requests", "cost_usd"]),
            json!([[4, 4.89]]),
            "{key}"
        );
    }
    assert_eq!(
        columns(&sandbox.json(&["sessions"]), &["cost_usd"]),
        json!([[4.89]])
    );
}

#[test]
fn a_failed_update_keeps_the_old_table() {
    let sandbox = with_requests("claude-nova-7", &[100_000]);
    let good = feed("claude-nova-7", flat(2.0));
    let body = good.clone();
    let server = Receiver::start(move |request| match request.uri.path() {
        "/data.json" => Answer {
            body: body.clone().into(),
            ..200.into()
        },
        _ => 503.into(),
    });
    let url = format!("{}/data.json?key=hunter2", server.url);
    let said = sandbox.run(&["prices", "update", "--from", &url]).stdout;
    assert!(!(said + &sandbox.run(&["prices"]).stdout).contains("hunter2"));

    let mut origins = vec![format!("{}/down", server.url), "missing.json".into()];
    let negative = feed("claude-nova-7", flat(-1.0));
    let bad = ["", "[]", "<html>", &good[..good.len() / 2], &negative];
    for (number, data) in bad.iter().enumerate() {
        let file = sandbox.write(format!("bad{number}.json"), data);
        origins.push(file.display().to_string());
    }
    for origin in origins {
        let ran = sandbox.try_run(&["prices", "update", "--from", &origin]);
        assert_eq!(ran.code, Some(1), "{origin}");
        assert!(ran.stderr.contains(&origin), "{}", ran.stderr);
        assert_eq!(cost(&sandbox), 0.2, "{origin}");
    }
}
