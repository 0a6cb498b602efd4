//! pi's sessions.

use serde_json::{Value, json};

use super::SOME;
use crate::support::*;

const START_MS: i64 = 1_793_696_400_000;
const FOLDER: &str = ".pi/agent/sessions/--home-ada-shop--";

/// A session's file, with a second between its entries.
#[derive(Clone)]
struct Pi {
    lines: Vec<Value>,
    time_ms: i64,
}

fn timestamp(ms: i64) -> String {
    argos::event::Time(ms).to_string()
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn call(id: &str, name: &str, arguments: Value) -> Value {
    json!({"type": "toolCall", "id": id, "name": name, "arguments": arguments})
}

fn counts() -> Value {
    json!({"input": SOME.input, "cacheRead": SOME.cache_read, "cacheWrite": SOME.cache_write, "output": SOME.output})
}

fn with(mut object: Value, more: Value) -> Value {
    for (key, value) in more.as_object().unwrap() {
        object[key] = value.clone();
    }
    object
}

fn response(block: Value, stop_reason: &str) -> Value {
    json!({"role": "assistant", "content": [block], "provider": "anthropic", "model": "claude-sonnet-4-5",
        "usage": counts(), "stopReason": stop_reason})
}

fn failure(error: &str) -> Value {
    let nothing = json!({"content": [], "usage": {"input": 0, "output": 0}, "errorMessage": error});
    with(response(Value::Null, "error"), nothing)
}

fn result(id: &str, tool: &str, more: Value) -> Value {
    let plain = json!({"role": "toolResult", "toolCallId": id, "toolName": tool, "content": [text("done")], "isError": false});
    with(plain, more)
}

impl Pi {
    fn new(id: &str) -> Pi {
        let header = json!({"type": "session", "id": id, "timestamp": timestamp(START_MS), "cwd": "/home/ada/shop"});
        Pi {
            lines: vec![header],
            time_ms: START_MS,
        }
    }

    fn entry(&mut self, entry: Value) -> &mut Pi {
        self.time_ms += 1000;
        let time = json!({"timestamp": timestamp(self.time_ms)});
        self.lines.push(with(entry, time));
        self
    }

    fn message(&mut self, message: Value) -> &mut Pi {
        let message = with(json!({"timestamp": self.time_ms + 1000}), message);
        self.entry(json!({"type": "message", "message": message}))
    }

    fn prompt(&mut self, typed: &str) -> &mut Pi {
        self.message(json!({"role": "user", "content": [text(typed)]}))
    }

    fn reply(&mut self) -> &mut Pi {
        self.message(response(text("Done."), "stop"))
    }

    /// A call with its result. All have one id, as from some servers.
    fn tool(&mut self, name: &str, arguments: Value, of_result: Value) -> &mut Pi {
        self.message(response(call("call_0", name, arguments), "toolUse"))
            .message(result("call_0", name, of_result))
    }

    fn write(&mut self, path: &str) -> &mut Pi {
        self.tool(
            "write",
            json!({"path": path, "content": "a\nb\n"}),
            json!({}),
        )
    }

    fn content(&self) -> String {
        self.lines.iter().map(|line| format!("{line}\n")).collect()
    }

    fn save(&self, sandbox: &Sandbox, name: &str) {
        sandbox.write(format!("{FOLDER}/{name}.jsonl"), self.content());
    }

    fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        self.save(&sandbox, "1_a");
        sandbox
    }

    fn events(&self) -> Vec<Value> {
        self.sandbox().events()
    }
}

#[test]
fn prompts_are_as_they_were_typed() {
    let skill = "<skill name=\"ship\" location=\"/s/ship/SKILL.md\">\nTag it.\n</skill>";
    let shell = json!({"role": "bashExecution", "command": "ls", "output": "cart.py"});
    let hidden = json!({"command": "env", "output": "private", "excludeFromContext": true});
    let events = Pi::new("one")
        .message(json!({"role": "system", "content": "Be brief."}))
        .message(json!({"role": "user", "content": "A plain string"}))
        .prompt(&format!("{skill}\n\nversion 2"))
        .prompt(skill)
        .prompt("<skill name=\"mine\"> is a tag")
        .message(shell.clone())
        .message(with(shell, hidden))
        .entry(json!({"type": "custom_message", "content": "From an extension"}))
        .events();
    let typed = [
        "A plain string",
        "/skill:ship version 2",
        "/skill:ship",
        "<skill name=\"mine\"> is a tag",
        "!ls",
        "!!env",
    ];
    assert_eq!(fields(&events, "prompt", "text"), typed);
    assert_eq!(fields(&events, "skill", "name"), ["ship", "ship"]);
    assert_eq!(fields(&events, "notice", "text"), ["cart.py"]);
    assert!(of_kind(&events, "tool_call").is_empty());
}

#[test]
fn every_billed_request_counts_under_its_own_model() {
    let routed = json!({"model": "auto", "responseModel": "gpt-5"});
    let events = Pi::new("one")
        .prompt("Go")
        .message(failure("529 overloaded"))
        .message(response(text("Half"), "aborted"))
        .prompt("Again")
        .message(with(response(text("Done."), "stop"), routed))
        .entry(json!({"type": "branch_summary", "summary": "Left", "usage": counts()}))
        .entry(json!({"type": "model_change", "modelId": "claude-haiku-4-5"}))
        .entry(json!({"type": "usage", "model": "claude-opus-4-5", "usage": counts()}))
        .entry(json!({"type": "compaction", "summary": "Short", "usage": counts()}))
        .entry(json!({"type": "compaction", "summary": "From an old version"}))
        .events();
    let models = [
        "claude-sonnet-4-5",
        "gpt-5",
        "gpt-5",
        "claude-opus-4-5",
        "claude-haiku-4-5",
    ];
    assert_eq!(fields(&events, "usage", "model"), models);
    assert_eq!(total(&events).cache_read, 5 * SOME.cache_read);
    assert_eq!(fields(&events, "usage", "unfinished")[0], true);
    assert_eq!(of_kind(&events, "compaction").len(), 2);
}

#[test]
fn a_retry_or_a_steering_prompt_stays_in_its_turn() {
    let mut pi = Pi::new("one");
    pi.prompt("Retried")
        .message(failure("529 overloaded"))
        .reply();
    pi.prompt("Refused").message(failure("400 bad request"));
    pi.prompt("Given up").message(failure("fetch failed"));
    pi.prompt("Steered").write("a.txt");
    let typed = pi.time_ms - 500;
    pi.message(json!({"role": "user", "content": "Then stop", "timestamp": typed}))
        .reply();
    pi.prompt("Killed").write("b.txt");
    pi.prompt("Aborted")
        .message(response(text("So"), "aborted"));
    let events = pi.events();
    let outcomes = ["completed", "failed", "failed", "completed", "interrupted"];
    assert_eq!(fields(&events, "turn_end", "outcome"), outcomes);
    let mut turns = fields(&events, "prompt", "turn_id");
    assert_eq!(turns[3], turns[4]);
    turns.dedup();
    assert_eq!(turns.len(), 6);
}

#[test]
fn a_fork_counts_nothing_that_it_copied() {
    let mut parent = Pi::new("parent");
    parent.prompt("Sketch").write("a.txt").reply();
    let mut fork = parent.clone();
    fork.time_ms += 1000;
    fork.lines[0] = json!({"type": "session", "id": "fork", "timestamp": timestamp(fork.time_ms),
        "cwd": "/home/ada/other", "branchedFrom": "/elsewhere/1_misleading.jsonl"});
    fork.entry(json!({"type": "compaction", "summary": "Short", "usage": counts()}))
        .prompt("Go on")
        .write("a.txt");
    let alone = fork.events();
    assert_eq!(fields(&alone, "prompt", "text"), ["Go on"]);
    assert_eq!(fields(&alone, "usage", "model"), ["claude-sonnet-4-5"; 2]);
    assert_eq!(
        fields(&alone, "file_change", "path"),
        ["/home/ada/other/a.txt"]
    );

    let sandbox = fork.sandbox();
    parent.save(&sandbox, "1_misleading");
    assert_eq!(total(&sandbox.events()).output, 4 * SOME.output);
    assert_eq!(sandbox.json(&["show", "fork"])["forked_from"], "parent");
    let events = sandbox.events();
    let is_sketch = |event: &&Value| event["text"] == "Sketch";
    let copied = &events.iter().find(is_sketch).unwrap()["turn_id"];
    let points = fields(&events, "session", "fork_point");
    assert!(points.iter().any(|point| point["turn_id"] == *copied));
}

#[test]
fn an_upgraded_or_restored_file_doubles_nothing() {
    let mut pi = Pi::new("one");
    pi.prompt("First").reply().prompt("Second").reply();
    // Two equal requests in one millisecond.
    pi.lines.push(pi.lines[4].clone());
    let mut damaged = pi.clone();
    damaged.lines[1] = json!("no entry");
    let sandbox = damaged.sandbox();
    assert_eq!(total(&sandbox.events()).output, 3 * SOME.output);
    for (index, line) in pi.lines.iter_mut().enumerate().skip(1) {
        line["id"] = json!(format!("{index:08x}"));
    }
    pi.prompt("Third").reply().save(&sandbox, "1_a");
    let events = sandbox.events();
    assert_eq!(total(&events).output, 4 * SOME.output);
    assert_eq!(
        fields(&events, "prompt", "text"),
        ["Second", "First", "Third"]
    );
}

#[test]
fn edits_have_their_paths_lines_and_diffs() {
    let edit =
        json!({"path": "./docs/../cart.py", "edits": [{"oldText": "x = 1", "newText": "x = 2"}]});
    let old_edit = json!({"path": "@old.py", "oldText": "y", "newText": "z\nw"});
    let diff = json!({"details": {"diff": " 1 a\n-2 x = 1\n+2 x = 2"}});
    let sandbox = Pi::new("one")
        .prompt("Edit")
        .write("~/notes.md")
        .tool("edit", edit.clone(), json!({"isError": true}))
        .tool("edit", edit, diff)
        .tool("edit", old_edit, json!({}))
        .sandbox();
    let events = sandbox.events();
    let paths = [
        "/home/ada/notes.md",
        "/home/ada/shop/cart.py",
        "/home/ada/shop/old.py",
    ];
    assert_eq!(fields(&events, "file_change", "path"), paths);
    assert_eq!(
        fields(&events, "file_change", "op"),
        ["add", "update", "update"]
    );
    assert_eq!(fields(&events, "file_change", "lines_added"), [2, 1, 2]);
    assert_eq!(fields(&events, "file_change", "lines_removed"), [0, 1, 1]);
    let shown = sandbox.run(&["show", "one", "--json"]).stdout;
    for expected in [r"-x = 1\n+x = 2\n", r"-y\n+z\n+w\n", "pi --session one"] {
        assert!(shown.contains(expected), "{shown}");
    }
}

#[test]
fn only_a_failed_command_has_an_exit_code() {
    let output = json!({"content": [text("oops\n\nCommand exited with code 3")]});
    let command = json!({"command": "make"});
    let events = Pi::new("one")
        .prompt("Build")
        .tool("bash", command.clone(), output.clone())
        .tool("bash", command, with(output, json!({"isError": true})))
        .events();
    assert_eq!(fields(&events, "tool_result", "failed"), [false, true]);
    assert_eq!(
        fields(&events, "tool_result", "exit_code"),
        [Value::Null, json!(3)]
    );
}

#[test]
fn a_call_that_an_abort_dropped_is_cancelled() {
    let dropped = json!({"content": [text("Operation aborted")], "isError": true});
    let events = Pi::new("one")
        .prompt("Read")
        .tool("read", json!({"path": "cart.py"}), dropped)
        .events();
    assert_eq!(fields(&events, "tool_result", "not_run"), ["cancelled"]);
}

#[test]
fn a_script_keeps_the_edits_that_it_made_before_it_failed() {
    let nested = json!([
        {"id": "call_0/1", "name": "write", "status": "ok", "arguments": {"path": "small.txt", "content": "a"}},
        {"id": "call_0/2", "name": "write", "status": "ok", "argumentsBytes": 90_000},
        {"id": "call_0/3", "name": "write", "status": "error", "arguments": {"path": "no.txt"}, "error": "EACCES"},
        {"id": "call_0/4", "name": "write", "status": "unfinished", "arguments": {"path": "maybe.txt"}},
    ]);
    let previews =
        json!([{"id": "call_0/2", "args": "{\"path\":\"large.txt\",\"content\":\"aaa..."}]);
    let of_result =
        json!({"isError": true, "nestedCalls": {"calls": nested}, "details": {"calls": previews}});
    let events = Pi::new("one")
        .prompt("Generate")
        .tool("codemode", json!({"code": "run()"}), of_result)
        .events();
    let paths = ["/home/ada/shop/small.txt", "/home/ada/shop/large.txt"];
    assert_eq!(fields(&events, "file_change", "path"), paths);
    assert_eq!(
        fields(&events, "tool_call", "nested"),
        [false, true, true, true, true]
    );
    assert_eq!(
        fields(&events, "tool_result", "failed"),
        [false, false, true, true]
    );
}

fn with_two_subagents() -> Sandbox {
    let messages = json!([
        {"role": "user", "content": "Task: tidy"},
        response(call("call_0", "write", json!({"path": "tidy.py"})), "toolUse"),
        result("call_0", "write", json!({})),
    ]);
    let run = json!({"agent": "tidier", "task": "tidy", "messages": messages, "usage": counts()});
    let tasks = json!([{"agent": "tidier", "task": "tidy"}, {"agent": "tidier", "task": "tidy", "cwd": "../vault"}]);
    let of_result = json!({"details": {"results": [run, run]}});
    Pi::new("one")
        .prompt("Delegate")
        .tool("subagent", json!({"tasks": tasks}), of_result)
        .sandbox()
}

#[test]
fn each_subagent_is_a_session_in_its_own_folder() {
    let sandbox = with_two_subagents();
    let events = sandbox.events();
    assert_eq!(total(&events).output, 3 * SOME.output);
    assert_eq!(fields(&events, "prompt", "text"), ["Delegate"]);
    let paths = ["/home/ada/shop/tidy.py", "/home/ada/vault/tidy.py"];
    assert_eq!(fields(&events, "file_change", "path"), paths);
    assert_eq!(
        fields(&events, "file_change", "root_session_id"),
        ["one"; 2]
    );
    assert_eq!(
        sandbox.json(&["sessions"])["rows"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_subagent_in_an_excluded_folder_is_left_out_alone() {
    let sandbox = with_two_subagents();
    sandbox.configure("exclude = [\"/home/ada/vault\"]\n");
    let events = sandbox.events();
    assert_eq!(total(&events).output, 2 * SOME.output);
    assert_eq!(
        fields(&events, "file_change", "path"),
        ["/home/ada/shop/tidy.py"]
    );
}

#[test]
fn sessions_are_found_wherever_pi_was_told_to_keep_them() {
    let sandbox = Sandbox::new();
    let folders = [
        "flat",
        "in-settings",
        "moved/sessions/--a--",
        "old/.pi/agent/sessions/--a--",
    ];
    for folder in folders {
        let content = Pi::new(folder).prompt(folder).content();
        sandbox.write(format!("{folder}/1_a.jsonl"), content);
    }
    sandbox.write("moved/settings.json", r#"{"sessionDir": "~/in-settings"}"#);
    sandbox.configure("[roots]\npi = [\"~/old/.pi\"]\n");
    let mut command = sandbox.command(&["events"]);
    command
        .env("PI_CODING_AGENT_DIR", "~/moved")
        .env("PI_CODING_AGENT_SESSION_DIR", sandbox.path("flat"));
    let events = ndjson(&Ran::from(command.output().unwrap()).stdout);
    let mut prompts = fields(&events, "prompt", "text");
    prompts.sort_by_key(Value::to_string);
    assert_eq!(prompts, folders);
}

#[test]
fn doctor_tells_of_an_unknown_entry_and_of_a_file_without_a_header() {
    let mut pi = Pi::new("one");
    pi.prompt("Go")
        .entry(json!({"type": "tally", "usage": counts()}));
    let sandbox = pi.sandbox();
    pi.lines.remove(0);
    pi.save(&sandbox, "2_b");
    let ran = sandbox.try_run(&["doctor"]);
    assert_eq!(ran.code, Some(1));
    for expected in ["unknown record `tally` from pi", "damaged pi lines: 2"] {
        assert!(ran.stdout.contains(expected), "{}", ran.stdout);
    }
}
