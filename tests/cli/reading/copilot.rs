//! Copilot CLI's transcripts and its database.

use std::collections::HashSet;

use argos::event::Time;
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use super::fixture::Fixture;
use crate::support::*;

const MODEL: &str = "claude-sonnet-4.5";
const SHOP: &str = "/work/dev/shop";
const DATABASE: &str = ".copilot/session-store.db";

/// A session's lines and rows, until they are written.
#[derive(Clone)]
struct Session {
    id: String,
    time: Time,
    lines: Vec<Value>,
    rows: Vec<(Time, Tokens)>,
}

fn counts(tokens: Tokens) -> Value {
    json!({
        "model": MODEL,
        "inputTokens": tokens.input + tokens.cache_read + tokens.cache_write,
        "cacheReadTokens": tokens.cache_read,
        "cacheWriteTokens": tokens.cache_write,
        "outputTokens": tokens.output,
    })
}

fn tokens(input: u64, output: u64) -> Tokens {
    Tokens::new(input, 2 * input, 3 * input, output)
}

impl Session {
    fn new(number: u32, version: &str) -> Session {
        let mut session = Session {
            id: format!("c0b11071-0000-4000-8000-{number:012}"),
            time: Time::parse(b"2026-11-03T09:00:00.000Z").unwrap(),
            lines: Vec::new(),
            rows: Vec::new(),
        };
        let header = json!({"sessionId": session.id, "copilotVersion": version,
            "startTime": session.time, "context": {"cwd": SHOP}});
        session.line("session.start", header);
        session
    }

    fn line(&mut self, kind: &str, data: Value) -> &mut Self {
        self.time = self.time.plus(50);
        let id = format!("line-{}", self.time.0);
        self.lines
            .push(json!({"type": kind, "id": id, "timestamp": self.time, "data": data}));
        self
    }

    fn wait(&mut self, milliseconds: i64) -> &mut Self {
        self.time = self.time.plus(milliseconds);
        self
    }

    fn resume(&mut self, cwd: &str) -> &mut Self {
        self.line("session.resume", json!({"context": {"cwd": cwd}}))
    }

    fn prompt(&mut self, text: &str) -> &mut Self {
        self.line("user.message", json!({"content": text}))
    }

    fn row(&mut self, tokens: Tokens) -> &mut Self {
        self.rows.push((self.time, tokens));
        self
    }

    fn reply(&mut self, output: Option<u64>) -> &mut Self {
        let message = json!({"model": MODEL, "content": "Done.", "outputTokens": output});
        self.line("assistant.message", message)
            .line("assistant.turn_end", json!({}))
    }

    /// A request as the latest version writes it.
    fn request(&mut self, tokens: Tokens) -> &mut Self {
        self.row(tokens)
            .line("session.usage_record", json!({"usage": counts(tokens)}))
            .reply(None)
    }

    fn tool(&mut self, name: &str, arguments: Value, mut result: Value) -> &mut Self {
        let id = json!(format!("call-{}", self.lines.len()));
        let call = json!({"toolCallId": id, "name": name, "arguments": arguments});
        result["toolCallId"] = id;
        let message = json!({"model": MODEL, "toolRequests": [call]});
        self.line("assistant.message", message)
            .line("tool.execution_complete", result)
    }

    fn shutdown(&mut self, requests: u64, total: Tokens) -> &mut Self {
        let metrics = json!({MODEL: {"requests": {"count": requests}, "usage": counts(total)}});
        self.line("session.shutdown", json!({"modelMetrics": metrics}))
    }

    /// A shutdown whose totals cover the earlier runs too.
    fn running_shutdown(&mut self, requests: u64, total: Tokens) -> &mut Self {
        self.shutdown(requests, total);
        self.lines.last_mut().unwrap()["data"]["eventsFileSizeBytes"] = json!(1);
        self
    }

    fn file(&self, name: &str) -> String {
        format!(".copilot/session-state/{}/{name}", self.id)
    }

    fn write_lines(&self, sandbox: &Sandbox) {
        let text: String = self.lines.iter().map(|line| format!("{line}\n")).collect();
        sandbox.write(self.file("events.jsonl"), text);
    }

    /// Adds the rows, and says that the session is now in the shop.
    fn write_rows(&self, sandbox: &Sandbox) {
        let is_new = !sandbox.path(DATABASE).exists();
        std::fs::create_dir_all(sandbox.path(".copilot")).unwrap();
        let db = Connection::open(sandbox.path(DATABASE)).unwrap();
        if is_new {
            let files = Fixture::named("copilot").files;
            let sql = &files[std::path::Path::new(".copilot/session-store.db.sql")];
            db.execute_batch(sql.split("INSERT").next().unwrap())
                .unwrap();
        }
        let session = "REPLACE INTO sessions (id, cwd) VALUES (?, ?)";
        db.execute(session, params![self.id, SHOP]).unwrap();
        for (time, tokens) in &self.rows {
            db.execute(
                "INSERT INTO assistant_usage_events (session_id, model, created_at, input_tokens,
                     cache_read_tokens, cache_write_tokens, output_tokens)
                 VALUES (?1, ?2, ?3, ?4 + ?5 + ?6, ?5, ?6, ?7)",
                params![
                    self.id,
                    MODEL,
                    time.to_string(),
                    tokens.input,
                    tokens.cache_read,
                    tokens.cache_write,
                    tokens.output
                ],
            )
            .unwrap();
        }
    }

    fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        self.write_lines(&sandbox);
        self.write_rows(&sandbox);
        sandbox
    }

    #[track_caller]
    fn assert_counted_in_either_order(&self, requests: usize, expected: Tokens) {
        let orders = [
            [Session::write_lines, Session::write_rows],
            [Session::write_rows, Session::write_lines],
        ];
        for order in orders {
            let sandbox = Sandbox::new();
            for write in order {
                write(self, &sandbox);
                sandbox.run(&["backfill"]);
            }
            assert_counted(&sandbox, requests, expected);
            let events = sandbox.events();
            sandbox.assert_store_is_sound();
            // Other globs make argos read everything again.
            sandbox.configure("exclude = [\"/elsewhere\"]\n");
            assert_eq!(sandbox.events(), events);
        }
    }
}

#[track_caller]
fn assert_counted(sandbox: &Sandbox, requests: usize, expected: Tokens) {
    let events = sandbox.events();
    let ids: HashSet<_> = fields(&events, "usage", "request_id").into_iter().collect();
    assert_eq!(total(&events), expected);
    assert_eq!(ids.len(), requests);
    assert_eq!(sandbox.json(&["usage"])["totals"]["requests"], requests);
}

#[test]
fn a_request_with_a_row_and_lines_counts_once() {
    let mut session = Session::new(1, "1.0.102");
    let summary = json!({"modelCall": {"model": MODEL}, "responseUsage": {
        "prompt_tokens": 120, "completion_tokens": 2,
        "prompt_tokens_details": {"cached_tokens": 40, "cache_creation_tokens": 60}}});
    let question = json!({"modelCall": {"model": MODEL},
        "responseUsage": {"prompt_tokens": 1000, "completion_tokens": 4}});
    let compaction = json!({"success": true, "compactionTokensUsed": counts(tokens(20, 2))});
    session
        .prompt("Hello")
        .request(tokens(10, 1))
        .line("model.model_call_success", summary)
        .row(tokens(20, 2))
        .line("session.compaction_complete", compaction)
        .line("model.model_call_success", question)
        .running_shutdown(1, tokens(10, 1));
    session.assert_counted_in_either_order(3, Tokens::new(1030, 60, 90, 7));
}

#[test]
fn rows_that_come_before_their_lines_count_for_their_own_turns() {
    let mut session = Session::new(1, "1.0.102");
    session.prompt("One").request(tokens(10_000, 1));
    session.prompt("Two").request(tokens(20_000, 2));
    let live = Sandbox::new();
    session.write_rows(&live);
    live.run(&["backfill"]);
    session.write_lines(&live);
    let shown = |sandbox: &Sandbox| sandbox.run(&["show", &session.id]).stdout;
    let lines_first = Sandbox::new();
    session.write_lines(&lines_first);
    assert_eq!(shown(&live), shown(&lines_first));
}

#[test]
fn two_rows_with_the_same_counts_are_two_requests() {
    let mut session = Session::new(1, "1.0.102");
    session.prompt("Hello").request(tokens(10, 1));
    session.prompt("Hello").request(tokens(10, 1));
    session.assert_counted_in_either_order(2, tokens(20, 2));
}

#[test]
fn rows_replace_what_messages_and_totals_told() {
    for output in [Some(5), None] {
        let mut session = Session::new(1, "1.0.80");
        // Rows and messages fall on both sides of every edge of a span of time.
        for input in 1..=30 {
            session.prompt("Go").row(tokens(input, 5));
            session.wait(700).reply(output).wait(450);
        }
        // A compaction has reset the totals.
        session.running_shutdown(3, tokens(87, 15));
        session.resume(SHOP).prompt("Killed");
        session.row(tokens(35, 5)).reply(output);
        session.assert_counted_in_either_order(31, tokens(500, 155));
    }
}

#[test]
fn a_version_with_rows_is_counted_without_its_database() {
    for output in [Some(5), None] {
        let mut session = Session::new(1, "1.0.80");
        session.prompt("One").reply(output).wait(9000);
        session.prompt("Two").reply(output);
        session.running_shutdown(2, tokens(31, 10));
        session.assert_counted_in_either_order(2, tokens(31, 10));
    }
}

#[test]
fn old_totals_cover_a_run_or_run_on_and_a_killed_run_leaves_its_output() {
    let mut session = Session::new(1, "1.0.45");
    session.prompt("One").reply(Some(1));
    session.shutdown(1, tokens(10, 1));
    session.resume(SHOP).prompt("Two").reply(Some(2));
    session.shutdown(1, tokens(20, 2));
    session.resume(SHOP).prompt("Killed").reply(Some(4));
    // One of this run's two requests left no message.
    session.resume(SHOP).prompt("Three").reply(Some(8));
    session.running_shutdown(3, tokens(60, 26));
    session.resume(SHOP).running_shutdown(3, tokens(60, 26));
    session.resume(SHOP).prompt("New").request(tokens(80, 32));
    session.running_shutdown(4, tokens(140, 58));
    session.assert_counted_in_either_order(6, tokens(150, 63));
    let usage = session.sandbox().json(&["usage"]);
    assert_eq!(usage["totals"]["unfinished_requests"], 1);
}

#[test]
fn a_total_is_not_priced_as_one_long_request() {
    let mut session = Session::new(1, "1.0.68");
    for output in 1..=3 {
        session.prompt("Go").reply(Some(output));
    }
    session.running_shutdown(3, Tokens::new(300_000, 0, 0, 6));
    let inputs = fields(&session.sandbox().events(), "usage", "input");
    assert_eq!(inputs.iter().filter(|input| **input == 100_000).count(), 3);
}

#[test]
fn a_rewound_turn_stays_and_is_paid_for_even_if_it_was_never_read() {
    let mut session = Session::new(1, "1.0.102");
    session.prompt("Kept").request(tokens(10, 1));
    let kept = session.lines.len();
    session.prompt("Rewound").request(tokens(20, 2));
    let sandbox = Sandbox::new();
    session.write_lines(&sandbox);
    sandbox.run(&["backfill"]);
    session.lines.truncate(kept);
    session.prompt("Instead").request(tokens(40, 4));
    session.write_lines(&sandbox);
    assert_counted(&sandbox, 3, tokens(70, 7));
    let prompts = fields(&sandbox.events(), "prompt", "text");
    assert_eq!(prompts, ["Kept", "Rewound", "Instead"]);
    assert_counted(&session.sandbox(), 3, tokens(70, 7));
}

#[test]
fn a_fork_counts_nothing_of_its_copy() {
    let mut parent = Session::new(1, "1.0.68");
    parent.prompt("Copied").reply(Some(1));
    parent.running_shutdown(1, tokens(10, 1)).wait(1000);
    let mut fork = parent.clone();
    fork.id = Session::new(2, "").id;
    fork.lines[0]["data"]["sessionId"] = json!(fork.id);
    fork.lines[0]["data"]["startTime"] = json!(fork.time);
    let message = format!("Forked from \"a\" ({}) as \"b\" ({}).", parent.id, fork.id);
    let info = json!({"infoType": "fork", "message": message});
    fork.line("session.info", info).resume(SHOP);
    fork.prompt("Own").reply(Some(2));
    fork.running_shutdown(2, tokens(30, 3));
    let sandbox = fork.sandbox();
    assert_counted(&sandbox, 1, tokens(20, 2));
    let events = sandbox.events();
    assert_eq!(fields(&events, "prompt", "text"), ["Own"]);
    assert!(fields(&events, "session", "forked_from").contains(&json!(parent.id)));
    parent.write_lines(&sandbox);
    assert_counted(&sandbox, 2, tokens(30, 3));
    let shown = sandbox.run(&["show", &fork.id]).stdout;
    assert!(shown.contains("turn 1"), "{shown}");
}

#[test]
fn only_what_was_typed_is_a_prompt_and_turns_end_as_they_did() {
    let mut session = Session::new(1, "1.0.102");
    let steering = json!({"content": "Faster", "delivery": "steering"});
    let command = json!({"toolCallId": "typed", "arguments": {"command": "ls"}});
    let failure = json!({"toolCallId": "typed", "success": false});
    let autopilot = json!({"content": "Go on", "isAutopilotContinuation": true});
    session
        .line("skill.invoked", json!({"trigger": "user-invoked"}))
        .prompt("/tidy cart.py")
        .line("user.message", steering)
        .line("user.message", json!({"content": "No", "source": "skill"}))
        .line("user.message", autopilot)
        .request(tokens(10, 1))
        .line("tool.user_requested", command)
        .line("tool.execution_complete", failure)
        .prompt("/etc is full")
        .line("abort", json!({}))
        .prompt("Again")
        .line("session.error", json!({"message": "400"}))
        .prompt("Killed")
        .resume(SHOP);
    let events = session.sandbox().events();
    assert_eq!(
        json!(fields(&events, "prompt", "text")),
        json!([
            "/tidy cart.py",
            "Faster",
            "!ls",
            "/etc is full",
            "Again",
            "Killed"
        ])
    );
    assert_eq!(fields(&events, "skill", "name"), ["tidy"]);
    assert_eq!(
        fields(&events, "turn_end", "outcome"),
        [
            "completed",
            "completed",
            "interrupted",
            "failed",
            "interrupted"
        ]
    );
    assert!(of_kind(&events, "tool_result").is_empty());
}

#[test]
fn a_command_fails_by_the_code_at_the_very_end_of_its_output() {
    let mut session = Session::new(1, "1.0.80");
    session.prompt("Check");
    for (tool, output) in [
        (
            "bash",
            "<exited with exit code 1>\n<exited with exit code 0>",
        ),
        ("bash", "no\n<shellId: 2 completed with exit code 3>"),
        ("view", "<exited with exit code 1>"),
        ("bash", "<command started in background with shellId: b>"),
        ("read_bash", "<shellId: b completed with exit code 2>"),
    ] {
        let result = json!({"success": true, "result": {"content": output}});
        session.tool(tool, json!({"command": "make", "shellId": "b"}), result);
    }
    let made_up = json!({"toolRequests": [{"toolCallId": "made-up", "name": "read_bash"}]});
    let its_result = json!({"toolCallId": "made-up", "shellExecution": {"exitCode": 1}});
    session
        .line("assistant.message", made_up)
        .line("tool.execution_complete", its_result);
    let events = session.sandbox().events();
    assert_eq!(
        fields(&events, "tool_result", "failed"),
        [false, true, false, false, true]
    );
    let calls = of_kind(&events, "tool_call");
    assert_eq!(calls.len(), 5);
    assert_eq!(calls[4]["polls_call_id"], calls[3]["call_id"]);
}

#[test]
fn edits_count_as_far_as_they_were_applied_and_are_shown() {
    let mut session = Session::new(1, "1.0.102");
    let edit = json!({"path": "cart.py", "old_str": "a\nold", "new_str": "a\nnew\nmore"});
    let moving = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n*** End Patch";
    let failing = "*** Begin Patch\n*** Add File: c.py\n+1\n*** Delete File: d.py\n*** End Patch";
    let half = json!({"success": false, "fileEdits": [{"path": "c.py", "kind": "create"}]});
    session
        .prompt("Edit")
        .tool("edit", edit.clone(), json!({"success": true}))
        .tool("edit", edit, json!({"success": false}))
        .tool("apply_patch", json!(moving), json!({"success": true}))
        .tool("apply_patch", json!(failing), half);
    let sandbox = session.sandbox();
    let events = sandbox.events();
    let of_changes = |field| fields(&events, "file_change", field);
    let paths = ["cart.py", "b.py", "c.py"].map(|name| json!(format!("{SHOP}/{name}")));
    assert_eq!(of_changes("path"), paths);
    assert_eq!(of_changes("op"), ["update", "move", "add"]);
    assert_eq!(of_changes("lines_added"), [2, 0, 1]);
    let shown = sandbox.run(&["show", &session.id, "--full"]).stdout;
    for part in ["-old", "+more", &format!("copilot --resume {}", session.id)] {
        assert!(shown.contains(part), "{shown}");
    }
}

#[test]
fn a_name_that_is_written_late_titles_the_session() {
    let mut session = Session::new(1, "1.0.102");
    let sandbox = session.prompt("Hello").request(tokens(10, 1)).sandbox();
    let title = || sandbox.json(&["sessions"])["rows"][0]["title"].clone();
    assert_eq!(title(), "Hello");
    sandbox.write(session.file("workspace.yaml"), "name: 'Tom''s: cart'\n");
    assert_eq!(title(), "Tom's: cart");
}

#[test]
fn rows_are_excluded_by_where_their_session_began_and_was() {
    let mut began = Session::new(1, "1.0.102");
    began.lines[0]["data"]["context"]["cwd"] = json!("/work/private");
    began.resume(SHOP).prompt("One").request(tokens(10, 1));
    let mut visited = Session::new(2, "1.0.102");
    visited.resume("/work/private");
    visited.prompt("Two").request(tokens(20, 2));
    visited.resume(SHOP).prompt("Three").request(tokens(40, 4));
    let sandbox = began.sandbox();
    visited.write_lines(&sandbox);
    visited.write_rows(&sandbox);
    sandbox.configure("exclude = [\"/work/private\"]\n");
    assert_counted(&sandbox, 1, tokens(40, 4));
}

#[test]
fn rows_do_not_bring_a_forgotten_session_back() {
    let mut session = Session::new(1, "1.0.80");
    session.prompt("One").row(tokens(10, 1)).reply(Some(1));
    session.wait(9000).row(tokens(20, 2));
    let sandbox = Sandbox::new();
    session.write_lines(&sandbox);
    sandbox.run(&["backfill"]);
    sandbox.run(&["forget", "--yes", "--session", &session.id]);
    session.write_rows(&sandbox);
    assert_eq!(sandbox.events(), [] as [Value; 0]);
}

#[test]
fn doctor_counts_the_damage_of_every_session_and_tells_of_an_unknown_database() {
    let sandbox = Sandbox::new();
    for number in 1..=3 {
        let mut session = Session::new(number, "1.0.102");
        session.prompt("Hello").request(tokens(10, 1));
        session.write_lines(&sandbox);
        sandbox.append(session.file("events.jsonl"), "{damaged\n");
    }
    let db = Connection::open(sandbox.path(DATABASE)).unwrap();
    db.execute_batch("CREATE TABLE assistant_usage_events (id)")
        .unwrap();
    assert_counted(&sandbox, 3, tokens(30, 3));
    let report = sandbox.try_run(&["doctor"]).stdout;
    assert!(report.contains("session-store.db"), "{report}");
    let damage = report.lines().find(|line| line.contains("damaged"));
    assert!(damage.is_some_and(|line| line.contains(": 3")), "{report}");
}
