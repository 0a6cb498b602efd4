//! Many machines and one real ClickHouse engine. `.ci/clickhouse` starts it and runs these.

use serde_json::json;

use super::*;

/// A database of one test's own.
struct Fleet {
    url: String,
    database: String,
}

impl Fleet {
    fn new() -> Fleet {
        let url = std::env::var("ARGOS_TEST_CLICKHOUSE").expect("run .ci/clickhouse");
        Fleet { url, database: format!("test_{}", fastrand::u64(..)) }
    }

    fn join(&self, sandbox: &Sandbox, more: &str) {
        sandbox.configure(&sink(
            "fleet",
            "clickhouse",
            &self.url,
            &format!("database = \"{}\"\n{more}", self.database),
        ));
    }

    fn query(&self, sql: &str) -> Vec<Value> {
        let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
        let request = client.post(format!("{}?default_format=JSONEachRow", self.url));
        let reply = request.body(sql.replace("argos.", &format!("{}.", self.database))).send().unwrap();
        assert!(reply.status().is_success(), "{}", reply.text().unwrap());
        ndjson(&reply.text().unwrap())
    }

    fn total(&self) -> Tokens {
        total(&self.query("SELECT 'usage' AS kind, * FROM argos.events_usage"))
    }
}

#[test]
#[ignore = "needs ClickHouse"]
fn twenty_hosts_with_resends_and_a_shared_home_add_up() {
    let (fleet, mut truth, mut hosts) = (Fleet::new(), Tokens::default(), Vec::new());
    for host in 0..20 {
        // The last two machines have one home.
        let person = host.min(18);
        let (sandbox, mut claude, mut codex) = (Sandbox::new(), Claude::new(2 * person), Codex::new(2 * person + 1));
        for _ in 0..=person % 4 {
            claude.time_ms += 20 * 86_400_000 * -i64::from(person % 2);
            claude.turn("Fix the cart", "ok");
            codex.turn("Fix the invoice", "ok");
        }
        sandbox.save(&mut claude);
        sandbox.save(&mut codex);
        fleet.join(&sandbox, &format!("batch_events = {}\n[labels]\nuser = \"dev{person}\"", 9 + host));
        sandbox.run(&["backfill"]);
        if host == 0 {
            // Merges would hide a query that counts repeats.
            fleet.query("SYSTEM STOP MERGES argos.events");
        }
        if host % 3 == 0 {
            sandbox.run(&["sinks", "resend", "fleet", "--since", "2026-01"]);
        }
        if host == person {
            truth = truth + claude.total() + codex.total();
            hosts.push(sandbox);
        }
    }
    assert_ne!(total(&fleet.query("SELECT * FROM argos.events")), truth);
    assert_eq!(fleet.total(), truth);
    let events: Vec<_> = hosts.iter().flat_map(Sandbox::events).collect();
    assert_eq!(ids(&fleet.query("SELECT id FROM argos.events FINAL")), ids(&events));
    assert_eq!(fleet.query("SELECT * FROM argos.events_tools").len(), of_kind(&events, "tool_result").len());
    assert_eq!(fleet.query("SELECT * FROM argos.events_turns").len(), of_kind(&events, "turn_end").len());
    fleet.query("SYSTEM START MERGES argos.events");
    fleet.query("OPTIMIZE TABLE argos.events FINAL");
    assert_eq!(total(&fleet.query("SELECT * FROM argos.events")), truth);
}

#[test]
#[ignore = "needs ClickHouse"]
fn a_request_counts_once_however_two_machines_cut_it() {
    let (fleet, mut claude) = (Fleet::new(), Claude::new(1));
    // Its lines fall on both sides of the end of a month.
    claude.time_ms = "2026-11-30T23:59:57Z".parse::<jiff::Timestamp>().unwrap().as_millisecond();
    let prompt = claude.prompt("Write a lot").take();
    let lines = growing_response(&mut claude, &[1, 20, 90]);
    for (cuts, output) in [(&[1, 2][..], 20), (&[1, 3], 90), (&[3], 90), (&[2], 90)] {
        let sandbox = Sandbox::new();
        fleet.join(&sandbox, "");
        for &cut in cuts {
            sandbox.write(claude.path(), prompt.clone() + &lines[..cut].concat());
            sandbox.run(&["backfill"]);
        }
        assert_eq!(fleet.total(), Tokens::new(7, 500, 0, output));
        let cost = fleet.query("SELECT round(cost_usd * 1e6) AS micros FROM argos.events_usage");
        assert_eq!(cost, [json!({"micros": 7 * 3 + 150 + output * 15})]);
    }
}

#[test]
#[ignore = "needs ClickHouse"]
fn text_and_every_field_find_their_column() {
    let (fleet, sandbox, mut claude, mut codex) = (Fleet::new(), Sandbox::new(), Claude::new(1), Codex::new(2));
    let text = "it's \\ \"결제\"\n\t{x:String}; --";
    claude.prompt(text).tool("Write", json!({"file_path": "/a.rs", "content": "x\ny\n"}), "File created", false);
    codex.rate_limits = json!({"primary": {"used_percent": 12.5, "window_minutes": 300}});
    codex.turn("Test it", "ok");
    sandbox.save(&mut claude);
    sandbox.save(&mut codex);
    fleet.join(&sandbox, "content = true");
    assert_eq!(sandbox.run(&["sinks", "test"]).stdout, "fleet: works\n");
    sandbox.run(&["backfill"]);
    assert_eq!(
        fleet.query("SELECT text FROM argos.events WHERE kind = 'prompt' AND agent = 'claude'"),
        [json!({"text": text})]
    );
    assert_eq!(
        fleet.query("SELECT path, op, lines_added, time FROM argos.events_files"),
        [json!({"path": "/a.rs", "op": "add", "lines_added": 2, "time": "2026-12-01 09:00:04.000"})]
    );
    let used = "SELECT JSONExtractFloat(details, 'primary', 'used_percent') AS used FROM argos.events WHERE kind = 'rate_limit'";
    assert_eq!(fleet.query(used), [json!({"used": 12.5})]);
    let row = &fleet.query("SELECT * FROM argos.events LIMIT 1")[0];
    for sent in ndjson(&sandbox.run(&["sinks", "dry-run", "fleet", "--since", "2026-01"]).stdout) {
        let is_kept = |key: &String| row.get(key).is_some() || key == "request_id" || sent.get("details").is_some();
        assert!(sent.as_object().unwrap().keys().all(is_kept), "{sent}");
    }
}
