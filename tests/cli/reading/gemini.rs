//! Gemini CLI's sessions, as lines and as rewritten documents.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::{Sandbox, essence, fields, of_kind, total};

const SESSION: &str = "6e314101-0000-4000-8000-000000000001";
const LINES: &str = ".gemini/tmp/shop/chats/session-2026-11-03T09-00-6e314101.jsonl";
/// The SHA-256 of `/work/dev/shop`.
const HASH: &str = "d3d5b9d00bef48ff68971327df5f7e64b03cdfede8e44ad416f6210db4ce8c2c";

fn time(second: u32) -> String {
    format!("2026-11-03T09:{:02}:{:02}.000Z", second / 60, second % 60)
}

fn header(session: &str, second: u32) -> Value {
    json!({"sessionId": session, "projectHash": HASH, "startTime": time(second)})
}

/// A message, whose second is also its id.
fn message(second: u32, kind: &str, content: Value) -> Value {
    let id = format!("3e55a9e0-0000-4000-8000-{second:012}");
    json!({"id": id, "timestamp": time(second), "type": kind, "content": content})
}

fn user(second: u32, text: &str) -> Value {
    message(second, "user", json!([{"text": text}]))
}

fn answer(second: u32, text: &str) -> Value {
    let mut answer = message(second, "gemini", json!(text));
    answer["model"] = json!("gemini-2.5-pro");
    answer["tokens"] = json!({"input": 100, "cached": 60, "tool": 3, "output": 7, "thoughts": 5});
    answer
}

/// An answer with one call, which ends a second later.
fn call(second: u32, name: &str, arguments: Value, status: &str, output: &str) -> Value {
    let id = format!("{name}_{second:013}_0");
    let mut answer = answer(second, "");
    answer["toolCalls"] = json!([{
        "id": id, "name": name, "args": arguments, "status": status, "timestamp": time(second + 1),
        "result": [
            {"functionResponse": {"id": "another", "response": {"output": "Exit Code: 9"}}},
            {"functionResponse": {"id": id, "response": {"output": output}}},
        ],
    }]);
    answer
}

fn write_note(second: u32) -> Value {
    let arguments = json!({"file_path": "note.md", "content": "one\n"});
    let output = "Successfully created and wrote to new file: /work/dev/shop/note.md.";
    call(second, "write_file", arguments, "success", output)
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn document(session: &str, messages: &[Value]) -> String {
    let mut document = header(session, 0);
    document["messages"] = json!(messages);
    format!("{document:#}")
}

fn hashed_path(name: &str) -> String {
    format!(".gemini/tmp/{HASH}/chats/session-{name}.json")
}

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".gemini/tmp/shop/.project_root", "/work/dev/shop");
    sandbox
}

fn read(records: &[Value]) -> Vec<Value> {
    let sandbox = shop();
    sandbox.write(LINES, lines(&[header(SESSION, 0)]) + &lines(records));
    sandbox.events()
}

#[test]
fn a_request_counts_once_and_an_empty_answer_takes_the_model_before_it() {
    let mut empty = answer(3, "");
    empty["model"].take();
    let made_up = message(4, "gemini", json!([{"text": "[Interrupted.]"}]));
    let events = read(&[
        user(1, "Go"),
        answer(2, "Hi"),
        answer(2, "Hi"),
        empty,
        made_up,
    ]);
    assert_eq!(fields(&events, "usage", "model"), ["gemini-2.5-pro"; 2]);
    assert_eq!(fields(&events, "usage", "input"), [43; 2]);
    assert_eq!(fields(&events, "usage", "cache_read"), [60; 2]);
    assert_eq!(fields(&events, "usage", "output"), [12; 2]);
    assert_eq!(fields(&events, "usage", "reasoning"), [5; 2]);
    assert_eq!(fields(&events, "reply", "text"), ["Hi"]);
}

#[test]
fn a_prompt_is_what_was_typed() {
    let mut expanded = user(2, "Find the <state_snapshot> in a.py");
    expanded["displayContent"] = json!([{"text": "/review a.py"}]);
    let report = "I ran the following shell command:\n```sh\necho \\`pwd\\` \\\\\n```\n\nResult:\n```\n/\n```";
    let events = read(&[
        user(1, "<session_context>Today</session_context>"),
        expanded,
        user(3, report),
        user(4, "[System: Say more.]"),
        user(5, "Please continue."),
        user(6, "/tmp is full"),
        user(7, "/tmp is full"),
    ]);
    let typed = [
        "/review a.py",
        "!echo `pwd` \\",
        "/tmp is full",
        "/tmp is full",
    ];
    assert_eq!(fields(&events, "prompt", "text"), typed);
    assert_eq!(fields(&events, "notice", "text"), ["/"]);
    let prompts = of_kind(&events, "prompt");
    assert_eq!(prompts[0]["slash_command"], "review");
    assert_eq!(prompts[2]["slash_command"], Value::Null);
}

#[test]
fn replayed_history_is_no_prompt() {
    let summary = |second| user(second, "<state_snapshot>So far</state_snapshot>");
    let checkpoint = json!([{"text": "<session_context>"}, {"text": "First"}]);
    let history = json!({"$set": {"messages": [summary(9), user(10, "Third"), answer(11, "Old")]}});
    let events = read(&[
        user(1, "First"),
        summary(2),
        user(3, "First"),
        json!({"$patch": {"removeIds": []}}),
        user(4, "Second"),
        message(5, "user", checkpoint),
        user(6, "Second"),
        answer(7, "New"),
        user(8, "Third"),
        history.clone(),
        history,
    ]);
    assert_eq!(
        fields(&events, "prompt", "text"),
        ["First", "Second", "Third"]
    );
    assert_eq!(of_kind(&events, "compaction").len(), 2);
    assert_eq!(of_kind(&events, "usage").len(), 1);
}

#[test]
fn a_command_fails_by_the_code_that_the_cli_adds() {
    let outputs = [
        "<untrusted_context>\nOutput: no\nExit Code: 3\nProcess Group PGID: 4\n</untrusted_context>",
        "Output: a\nExit Code: 1\nProcess Group PGID: 7\nfine\nProcess Group PGID: 4",
        "Command: make\nDirectory: (root)\nOutput: old\nError: (none)\nExit Code: 2\nSignal: 0\nBackground PIDs: (none)\nProcess Group PGID: 4",
        "Output: cut\nSignal: 9\nProcess Group PGID: 4",
    ];
    let mut records = vec![user(1, "Go")];
    for (second, output) in (2..).zip(outputs) {
        let arguments = json!({"command": "make"});
        records.push(call(
            second,
            "run_shell_command",
            arguments,
            "success",
            output,
        ));
    }
    let events = read(&records);
    let codes = fields(&events, "tool_result", "exit_code");
    assert_eq!(json!(codes), json!([3, 0, 2, null]));
    assert_eq!(
        fields(&events, "tool_result", "failed"),
        [true, false, true, false]
    );
    let imitation = "a\nExit Code: 1\nProcess Group PGID: 7\nfine";
    let printed = ["no", imitation, "old", "cut\nSignal: 9"];
    assert_eq!(fields(&events, "tool_result", "output"), printed);
    assert_eq!(fields(&events, "tool_result", "duration_ms"), [1000; 4]);
}

#[test]
fn only_an_applied_edit_changes_a_file() {
    let arguments = json!({"file_path": "x", "old_string": "a\nb", "new_string": "a\nc\nd"});
    let replace =
        |second, status, output| call(second, "replace", arguments.clone(), status, output);
    let mut overwrite = call(
        5,
        "write_file",
        json!({}),
        "success",
        "Successfully overwrote file: /work/dev/shop/c. d. Here is the updated code:\nx",
    );
    overwrite["toolCalls"][0]["resultDisplay"] =
        json!({"fileDiff": "--- c\n+++ c\n@@ -1,2 +1,1 @@\n-a\n--- b\n+x\n"});
    let events = read(&[
        user(1, "Go"),
        replace(
            2,
            "success",
            "Successfully modified file: /work/dev/shop/1. a (2).md (1 replacements). Here is the updated code:\na",
        ),
        replace(
            3,
            "success",
            "Created new file: /work/dev/shop/b with provided content.",
        ),
        replace(
            4,
            "cancelled",
            "[Operation Cancelled] Reason: User denied execution.",
        ),
        overwrite,
    ]);
    let paths = ["1. a (2).md", "b", "c. d"].map(|name| format!("/work/dev/shop/{name}"));
    assert_eq!(fields(&events, "file_change", "path"), paths);
    assert_eq!(
        fields(&events, "file_change", "op"),
        ["update", "add", "update"]
    );
    assert_eq!(fields(&events, "file_change", "lines_added"), [2, 2, 1]);
    assert_eq!(fields(&events, "file_change", "lines_removed"), [1, 1, 2]);
    assert_eq!(of_kind(&events, "tool_result")[2]["not_run"], "declined");
}

#[test]
fn what_follows_a_turn_tells_how_it_ended() {
    let rewind = json!({"$rewindTo": "earlier"});
    let events = read(&[
        user(1, "Answered, then undone"),
        answer(2, "Done"),
        message(3, "error", json!("Unknown command")),
        rewind.clone(),
        user(4, "Cancelled"),
        message(5, "info", json!("Request cancelled.")),
        rewind.clone(),
        user(6, "Refused"),
        rewind,
        user(7, "Killed"),
        call(8, "read_file", json!({}), "scheduled", ""),
        user(9, "Out of quota"),
        message(10, "error", json!("Quota")),
    ]);
    let outcomes = [
        "completed",
        "interrupted",
        "failed",
        "interrupted",
        "failed",
    ];
    assert_eq!(fields(&events, "turn_end", "outcome"), outcomes);
    assert_eq!(of_kind(&events, "turn_end")[4]["error"], "Quota");
    assert!(of_kind(&events, "tool_result").is_empty());
}

#[test]
fn an_import_leaves_its_copied_turns_to_the_original_in_either_order() {
    let copied = [user(1, "Old"), write_note(2), answer(4, "Done")];
    let original = lines(&[header(SESSION, 0)]) + &lines(&copied);
    let mut opening = message(60, "info", json!(format!("Imported session from {LINES}")));
    opening["id"] = json!("import-1");
    let resumed = json!({"$set": {"sessionId": "import"}});
    let import = lines(&[header("import", 60), opening])
        + &lines(&copied)
        + &lines(&[resumed, user(61, "New"), answer(62, "Also done")]);
    let original = (LINES, original);
    let import = (".gemini/tmp/shop/chats/session-1-import.jsonl", import);
    for order in [[&original, &import], [&import, &original]] {
        let sandbox = shop();
        for (path, text) in order {
            sandbox.write(path, text);
            sandbox.run(&["backfill"]);
        }
        let events = sandbox.events();
        assert_eq!(
            fields(&events, "usage", "session_id"),
            [SESSION, SESSION, "import"]
        );
        assert_eq!(fields(&events, "prompt", "session_id"), [SESSION, "import"]);
        assert_eq!(fields(&events, "file_change", "session_id"), [SESSION]);
    }
}

#[test]
fn a_pause_ends_a_replay_in_an_import() {
    let mut opening = message(60, "info", json!("Imported session from gone.jsonl"));
    opening["id"] = json!("import-1");
    let events = read(&[
        opening,
        user(1, "<state_snapshot>So far</state_snapshot>"),
        user(2, "Replayed"),
        message(29, "gemini", json!([{"text": "[Interrupted.]"}])),
        user(30, "Typed"),
        answer(31, "Done"),
    ]);
    assert_eq!(fields(&events, "prompt", "text"), ["Typed"]);
    assert!(of_kind(&events, "compaction").is_empty());
}

#[test]
fn a_document_that_is_rewritten_gives_each_event_once_and_keeps_a_rewound_turn() {
    let messages = [
        user(1, "One"),
        write_note(2),
        answer(4, "Done"),
        user(5, "Two"),
        answer(6, "Yes"),
    ];
    let path = ".gemini/tmp/shop/chats/session-a.json";
    let live = shop();
    for count in 1..=messages.len() {
        let text = document(SESSION, &messages[..count]);
        for length in [0, text.len() / 2, text.len()] {
            live.write(path, &text[..length]);
            assert!(!live.run(&["backfill"]).stderr.contains("damaged"));
        }
    }
    let at_once = shop();
    at_once.write(path, document(SESSION, &messages));
    let events = live.events();
    assert_eq!(essence(&events), essence(&at_once.events()));
    assert_eq!(total(&events).output, 36);

    live.write(path, document(SESSION, &messages[..3]));
    assert_eq!(live.events(), events);
}

#[test]
fn a_document_that_stays_cut_is_counted_and_read_up_to_the_cut() {
    let sandbox = shop();
    let text = document(
        SESSION,
        &[user(1, "One"), answer(2, "Done"), user(3, "Two")],
    );
    let path = sandbox.write(
        ".gemini/tmp/shop/chats/session-a.json",
        &text[..text.len() - 20],
    );
    assert!(sandbox.events().is_empty());
    let file = File::options().write(true).open(path).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(3600))
        .unwrap();
    let events = sandbox.events();
    assert_eq!(fields(&events, "prompt", "text"), ["One"]);
    assert_eq!(total(&events).output, 12);
    assert!(
        sandbox
            .try_run(&["doctor"])
            .stdout
            .contains("damaged gemini")
    );
}

#[test]
fn the_copies_of_an_upgrade_add_nothing() {
    let sandbox = shop();
    let messages = [user(1, "One"), write_note(2), answer(4, "Done")];
    sandbox.write(hashed_path("a"), document(SESSION, &messages));
    let events = sandbox.events();
    sandbox.write(
        ".gemini/tmp/shop/chats/session-a.json",
        document(SESSION, &messages),
    );
    sandbox.write(LINES, lines(&[header(SESSION, 0)]) + &lines(&messages));
    assert_eq!(sandbox.events(), events);
}

#[test]
fn a_hashed_folder_is_found_wherever_it_is_spelled_out() {
    let neighbour = document("neighbour", &[write_note(8)]);
    for (path, text) in [
        (
            ".gemini/projects.json",
            r#"{"projects": {"/else": "else", "/work/dev/shop": "shop"}}"#,
        ),
        (
            ".gemini/trustedFolders.json",
            r#"{"/work/dev/shop": "TRUST_FOLDER"}"#,
        ),
        (&hashed_path("b"), &neighbour),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(hashed_path("a"), document(SESSION, &[user(1, "One")]));
        sandbox.write(path, text);
        assert_eq!(
            fields(&sandbox.events(), "prompt", "project"),
            ["shop"],
            "{path}"
        );
    }
}

#[test]
fn a_session_of_an_unknown_folder_waits_while_any_folder_is_excluded() {
    let sandbox = Sandbox::new();
    sandbox.configure("exclude = [\"/work/private\"]\n");
    sandbox.write(
        hashed_path("a"),
        document(SESSION, &[user(1, "Maybe private")]),
    );
    assert!(sandbox.events().is_empty());
    assert!(
        sandbox
            .try_run(&["doctor"])
            .stdout
            .contains("folder is unknown")
    );
    let grown = document(SESSION, &[user(1, "Maybe private"), write_note(2)]);
    sandbox.write(hashed_path("a"), grown);
    assert_eq!(fields(&sandbox.events(), "prompt", "project"), ["shop"]);
}

#[test]
fn the_variable_and_roots_name_other_homes() {
    let sandbox = Sandbox::new();
    for (second, home) in (1..).zip(["moved", "second", "third"]) {
        let records = [header(home, 0), user(second, home)];
        sandbox.write(format!("{home}/{LINES}"), lines(&records));
    }
    sandbox.configure("[roots]\ngemini = [\"~/second/.gemini\", \"~/third\"]\n");
    let mut backfill = sandbox.command(&["backfill"]);
    backfill.env("GEMINI_CLI_HOME", sandbox.path("moved"));
    assert!(backfill.output().unwrap().status.success());
    assert_eq!(of_kind(&sandbox.stored_events(), "prompt").len(), 3);
}

#[test]
fn show_has_the_diff_and_the_resume_command() {
    let sandbox = shop();
    sandbox.write(
        LINES,
        lines(&[header(SESSION, 0), user(1, "Go"), write_note(2)]),
    );
    let shown = sandbox.run(&["show", SESSION, "--json"]).stdout;
    assert!(shown.contains(&format!("cd /work/dev/shop && gemini --resume {SESSION}")));
    assert!(shown.contains(r"+one\n"), "{shown}");
}
