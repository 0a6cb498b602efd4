//! Ids that must stay as they are, and counts that are revised under them.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::fixture::Fixture;
use crate::support::*;

#[test]
fn a_rate_limit_keeps_the_id_that_the_first_release_gave_it() {
    let events = Fixture::named("codex").sandbox().events();
    assert_eq!(
        fields(&events, "rate_limit", "id"),
        [
            "690f70f2e439c92402b4e8fce01b4132",
            "83486df3da8652f2230b9d4524295f1a",
            "d80fb311dc49ce358c8ca572bd599d94"
        ]
    );
}

#[test]
fn a_touch_doubles_nothing_in_a_file_without_times() {
    let sandbox = Sandbox::new();
    let mut paths = Vec::new();
    for fixture in Fixture::all() {
        let untimed = fixture.edited(|_, text| {
            text.replace("\"timestamp\"", "\"untimed\"")
                .replace("\"uuid\"", "\"unnamed\"")
        });
        paths.extend(untimed.write(&sandbox));
    }
    let before = sandbox.events();
    assert!(!of_kind(&before, "prompt").is_empty());
    for path in paths {
        let file = fs::File::options().append(true).open(path).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_700_000_000))
            .unwrap();
    }
    assert_eq!(sandbox.events(), before);
}

/// A home with the rollouts of `tests/stores/<name>`, and the store that the first release made of them.
fn upgraded(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/stores")
        .join(name);
    for entry in fs::read_dir(folder.join("rollouts")).unwrap() {
        let entry = entry.unwrap();
        let path = Path::new(".codex/sessions").join(entry.file_name());
        sandbox.write(path, fs::read(entry.path()).unwrap());
    }
    let store = fs::File::open(folder.join("store.db.zst")).unwrap();
    sandbox.write(".argos/store.db", zstd::decode_all(store).unwrap());
    sandbox
}

#[test]
fn an_upgrade_doubles_nothing_in_files_without_times_and_reads_on() {
    let sandbox = upgraded("2-untimed");
    let before = sandbox.stored_events();
    assert_eq!(of_kind(&before, "prompt").len(), 4);
    assert_eq!(sandbox.events(), before);
    let prompt = json!({"type": "message", "role": "user", "content": [{"text": "Count them"}]});
    sandbox.append(".codex/sessions/rollout-bare.jsonl", format!("{prompt}\n"));
    assert_eq!(
        fields(&sandbox.events()[before.len()..], "prompt", "text"),
        ["Count them"]
    );
}

#[test]
fn an_upgrade_puts_right_what_the_first_release_misread_in_rollouts() {
    let sandbox = upgraded("2-misread");
    let before = sandbox.stored_events();
    assert_eq!(fields(&before, "usage", "input").len(), 5);
    let after = sandbox.events();
    let is_old = |event: &Value| before.iter().any(|old| old["id"] == event["id"]);
    assert!(after.iter().all(is_old));
    let files = sandbox.json(&["files"]);
    let sessions = sandbox.json(&["sessions"]);
    assert_eq!(files["rows"][0]["path"], "cart.rs");

    fs::remove_dir_all(sandbox.path(".argos")).unwrap();
    assert_eq!(essence(&after), essence(&sandbox.events()));
    assert_eq!(sessions, sandbox.json(&["sessions"]));
}

#[test]
fn a_fork_whose_copies_name_the_parent_does_not_end_its_turn_again() {
    let sandbox = Sandbox::new();
    let mut parent = Claude::new(1);
    parent.prompt("First").line(response(100, 10, Value::Null));
    let history = parent.take();
    let mut fork = Claude::new(2);
    fork.time_ms += 60_000;
    let fork_lines = fork.prompt("In the fork").take();
    let parent_lines = parent.prompt("Second").take();
    sandbox.write(fork.path(), format!("{history}{fork_lines}"));
    sandbox.write(parent.path(), format!("{history}{parent_lines}"));
    assert_eq!(
        fields(&sandbox.events(), "turn_end", "session_id"),
        [json!(parent.session)]
    );
}

fn response(input: u64, output: u64, stop_reason: Value) -> Value {
    let usage = json!({"input_tokens": input, "output_tokens": output});
    json!({"type": "assistant", "message": {"id": "msg_1", "model": "glm-5", "content": [], "stop_reason": stop_reason, "usage": usage}})
}

/// The input and the output of all requests.
fn sums(sandbox: &Sandbox) -> [i64; 2] {
    let events = sandbox.events();
    ["input", "output"].map(|field| {
        fields(&events, "usage", field)
            .iter()
            .map(|count| count.as_i64().unwrap())
            .sum()
    })
}

#[test]
fn a_lower_count_replaces_an_estimate_live_and_after_a_reread() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    sandbox.save(claude.prompt("Go").line(response(900, 0, Value::Null)));
    assert_eq!(sums(&sandbox), [900, 0]);
    sandbox.save(claude.line(response(700, 30, json!("end_turn"))));
    assert_eq!(sums(&sandbox), [700, 30]);
    let events = sandbox.events();
    sandbox.configure("exclude = [\"/elsewhere\"]\n");
    assert_eq!(sandbox.events(), events);
}

#[test]
fn a_line_that_was_counted_apart_is_taken_back() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let prompt = claude.prompt("Go").take();
    let estimate = claude.line(response(900, 0, Value::Null)).take();
    let last = claude.line(response(700, 30, json!("end_turn"))).take();
    sandbox.write(claude.path(), format!("{prompt}{last}"));
    assert_eq!(sums(&sandbox), [700, 30]);
    sandbox.write(claude.path(), format!("{prompt}{estimate}{last}"));
    assert_eq!(sums(&sandbox), [700, 30]);
}

#[test]
fn a_reused_message_id_is_another_request_after_a_result_or_a_prompt() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.prompt("Go").line(response(100, 10, Value::Null));
    claude
        .result("call", "ok", false, json!({}))
        .line(response(200, 20, Value::Null));
    claude.prompt("Again").line(response(400, 40, Value::Null));
    sandbox.save(&mut claude);
    assert_eq!(sums(&sandbox), [700, 70]);
}

#[test]
fn a_meta_file_that_comes_late_is_read() {
    let sandbox = Sandbox::new();
    let mut child = Claude::new(1).subagent(2);
    child.turn("Task", "ok");
    sandbox.save(&mut child);
    assert_eq!(
        fields(&sandbox.events(), "session", "subagent_type"),
        [Value::Null]
    );
    sandbox.write(
        child.path().replace(".jsonl", ".meta.json"),
        r#"{"agentType": "Explore"}"#,
    );
    assert_eq!(
        fields(&sandbox.events(), "session", "subagent_type"),
        [Value::Null, json!("Explore")]
    );
}
