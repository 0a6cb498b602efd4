//! OpenCode's database and its older files.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use argos::event::Time;
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use super::fixture::Fixture;
use crate::support::*;

const FOLDER: &str = ".local/share/opencode";
const DATABASE: &str = ".local/share/opencode/opencode.db";

/// The fixture's history, with a connection that writes to it as a running OpenCode does.
struct OpenCode {
    db: Connection,
    sandbox: Sandbox,
}

impl OpenCode {
    /// With the one empty session `ses_1`.
    fn new() -> OpenCode {
        let opencode = OpenCode::with_history();
        fs::remove_dir_all(opencode.sandbox.path(FOLDER).join("storage")).unwrap();
        opencode
            .sql("DELETE FROM session; DELETE FROM message; DELETE FROM part; DELETE FROM event");
        opencode.session("ses_1", None, "/work/dev/shop");
        opencode
    }

    fn with_history() -> OpenCode {
        let sandbox = Fixture::named("opencode").sandbox();
        let db = Connection::open(sandbox.path(DATABASE)).unwrap();
        db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
            .unwrap();
        OpenCode { db, sandbox }
    }

    fn sql(&self, sql: &str) {
        self.db.execute_batch(sql).unwrap();
    }

    fn session(&self, id: &str, parent: Option<&str>, folder: &str) {
        let insert = "INSERT INTO session VALUES (?, ?, ?, 'New session - now', '1.19.5', 0)";
        self.db
            .execute(insert, params![id, parent, folder])
            .unwrap();
    }

    /// Writes or rewrites a message and its parts.
    fn write(&self, session: &str, id: &str, message: Value, parts: &[Value]) {
        let time = message["time"]["created"].as_i64();
        let upsert =
            "INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4) ON CONFLICT DO UPDATE SET data = ?4";
        let row = params![id, session, time, message.to_string()];
        self.db.execute(upsert, row).unwrap();
        for (index, part) in parts.iter().enumerate() {
            let upsert = "INSERT INTO part VALUES (?1, ?2, ?3, ?4, ?4, ?5) ON CONFLICT DO UPDATE SET data = ?5";
            let row = params![format!("{id}_{index}"), id, session, time, part.to_string()];
            self.db.execute(upsert, row).unwrap();
        }
    }

    /// A prompt, and an answer of one request.
    fn turn(&self, session: &str, prompt: &str) {
        self.write(session, prompt, user(), &[text(prompt)]);
        let parts = [step_start(), text("Done."), step_finish()];
        self.write(session, &format!("{prompt}!"), completed(prompt), &parts);
    }

    fn prompts(&self) -> Vec<Value> {
        fields(&self.sandbox.events(), "prompt", "text")
    }
}

/// Times that rise with each call, however fast the test is.
fn now() -> i64 {
    use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
    static CALLS: AtomicI64 = AtomicI64::new(0);
    Time::now().0 + CALLS.fetch_add(1, Relaxed)
}

fn user() -> Value {
    json!({"role": "user", "time": {"created": now()}})
}

fn assistant(parent: &str) -> Value {
    json!({"role": "assistant", "parentID": parent, "modelID": "gpt-5.2", "time": {"created": now()}})
}

fn completed(parent: &str) -> Value {
    let mut message = assistant(parent);
    message["time"]["completed"] = now().into();
    message
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn synthetic() -> Value {
    json!({"type": "text", "text": "Go on.", "synthetic": true})
}

fn step_start() -> Value {
    json!({"type": "step-start"})
}

fn step_finish() -> Value {
    json!({"type": "step-finish", "tokens": {"input": 100, "output": 10}})
}

fn tool(name: &str, state: Value) -> Value {
    json!({"type": "tool", "tool": name, "callID": format!("call_{name}"), "state": state})
}

/// Every file in OpenCode's folder, with its content.
fn files(sandbox: &Sandbox) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(sandbox.path(FOLDER)).into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let files = paths.filter(|path| path.is_file());
    files
        .map(|path| (path.clone(), fs::read(path).unwrap()))
        .collect()
}

#[test]
fn a_message_is_followed_as_it_is_rewritten() {
    let opencode = OpenCode::new();
    let question = user();
    let answer = assistant("q");
    let input = json!({"command": "make"});
    let pending = tool("bash", json!({"status": "pending", "input": {}}));
    let running = tool("bash", json!({"status": "running", "input": input}));
    let ended = tool(
        "bash",
        json!({"status": "completed", "input": input, "metadata": {"exit": 0}}),
    );
    for (id, message, parts) in [
        ("q", &question, vec![]),
        ("q", &question, vec![text("Build it.")]),
        ("a", &answer, vec![step_start(), text("I wi")]),
        ("a", &answer, vec![step_start(), text("I will."), pending]),
        ("a", &answer, vec![step_start(), text("I will."), running]),
        (
            "a",
            &completed("q"),
            vec![step_start(), text("I will."), ended, step_finish()],
        ),
    ] {
        opencode.write("ses_1", id, message.clone(), &parts);
        opencode.sandbox.run(&["backfill"]);
    }
    opencode.sql("UPDATE session SET title = 'A build'");
    let events = opencode.sandbox.events();
    assert_eq!(fields(&events, "prompt", "text"), ["Build it."]);
    assert_eq!(fields(&events, "reply", "text"), ["I will."]);
    assert_eq!(fields(&events, "tool_call", "input"), [input]);
    assert_eq!(fields(&events, "tool_result", "failed"), [false]);
    assert_eq!(fields(&events, "usage", "input"), [100]);
    assert_eq!(
        fields(&events, "session", "title"),
        [Value::Null, "A build".into()]
    );
}

#[test]
fn a_prompt_that_is_read_between_two_parts_loses_neither() {
    let opencode = OpenCode::new();
    let question = user();
    opencode.write("ses_1", "q", question.clone(), &[text("One.")]);
    opencode.sandbox.run(&["backfill"]);
    opencode.write("ses_1", "q", question, &[text("One."), text("Two.")]);
    assert_eq!(opencode.prompts(), ["One.", "Two."]);
}

#[test]
fn rows_that_take_the_numbers_of_undone_ones_are_read() {
    let opencode = OpenCode::new();
    for prompt in ["one", "two", "three"] {
        opencode.turn("ses_1", prompt);
    }
    opencode.sandbox.run(&["backfill"]);
    opencode.sql("DELETE FROM message WHERE id LIKE 't%'; DELETE FROM part WHERE id LIKE 't%'");
    for prompt in ["four", "five", "six"] {
        opencode.turn("ses_1", prompt);
    }
    assert_eq!(
        opencode.prompts(),
        ["one", "two", "three", "four", "five", "six"]
    );
    assert_eq!(total(&opencode.sandbox.events()).input, 600);
}

#[test]
fn a_turn_that_was_undone_unseen_is_read_in_its_place() {
    let opencode = OpenCode::new();
    opencode.turn("ses_1", "kept");
    opencode.sandbox.run(&["backfill"]);
    opencode.turn("ses_1", "undone");
    opencode.sql(
        "INSERT INTO event SELECT id, session_id, rowid, 'message.updated.1',
             json_object('info', json_set(data, '$.id', id)) FROM message;
         INSERT INTO event SELECT id, session_id, 100 + rowid, 'message.part.updated.1',
             json_object('part', json_set(data, '$.id', id, '$.messageID', message_id)) FROM part;
         INSERT INTO event VALUES ('removal', 'ses_1', 200, 'message.removed.1', '{}');
         DELETE FROM message WHERE id LIKE 'undone%';
         DELETE FROM part WHERE id LIKE 'undone%'",
    );
    opencode.turn("ses_1", "instead");
    let turns = fields(&opencode.sandbox.events(), "usage", "turn_id");
    assert_eq!(turns, ["kept", "undone", "instead"]);
}

#[test]
fn a_compaction_stays_in_its_turn_and_a_shell_command_is_its_own() {
    let opencode = OpenCode::new();
    opencode.turn("ses_1", "first");
    let compaction = json!({"type": "compaction", "auto": true});
    opencode.write("ses_1", "c", user(), &[compaction]);
    let mut summary = completed("c");
    summary["summary"] = true.into();
    opencode.write(
        "ses_1",
        "s",
        summary,
        &[step_start(), text("So far."), step_finish()],
    );
    opencode.write("ses_1", "n", user(), &[synthetic()]);
    opencode.write("ses_1", "a", completed("n"), &[step_start(), step_finish()]);
    opencode.write("ses_1", "bang", user(), &[synthetic()]);
    let call = tool(
        "bash",
        json!({"status": "completed", "input": {"command": "ls"}, "output": "a.txt"}),
    );
    opencode.write("ses_1", "b", completed("bang"), &[call]);
    let events = opencode.sandbox.events();
    assert_eq!(fields(&events, "prompt", "text"), ["first", "!ls"]);
    assert_eq!(fields(&events, "prompt", "turn_id"), ["first", "bang"]);
    assert_eq!(fields(&events, "usage", "turn_id"), ["first"; 3]);
    assert_eq!(fields(&events, "compaction", "trigger"), ["auto"]);
    assert_eq!(fields(&events, "reply", "text"), ["Done."]);
    assert_eq!(fields(&events, "notice", "text"), ["So far.", "a.txt"]);
    assert!(of_kind(&events, "tool_call").is_empty());
}

#[test]
fn calls_fail_in_four_ways_and_a_refusal_ends_the_turn() {
    let opencode = OpenCode::new();
    let refusal = "The user rejected permission to use this specific tool call.";
    let parts = [
        step_start(),
        tool(
            "bash",
            json!({"status": "completed", "metadata": {"exit": null}}),
        ),
        tool(
            "invalid",
            json!({"status": "completed", "input": {"tool": "fly"}}),
        ),
        tool(
            "edit",
            json!({"status": "error", "input": {"filePath": "/work/a"}, "error": "No match"}),
        ),
        tool(
            "write",
            json!({"status": "error", "input": {"filePath": "/work/a"}, "error": refusal}),
        ),
    ];
    opencode.write("ses_1", "a", completed("q"), &parts);
    let events = opencode.sandbox.events();
    assert_eq!(
        fields(&events, "tool_call", "name"),
        ["bash", "fly", "edit", "write"]
    );
    assert_eq!(fields(&events, "tool_result", "failed"), [true; 4]);
    assert_eq!(fields(&events, "tool_result", "not_run")[3], "declined");
    assert_eq!(fields(&events, "turn_end", "outcome"), ["interrupted"]);
    assert!(of_kind(&events, "file_change").is_empty());
}

#[test]
fn a_patch_moves_and_deletes() {
    let opencode = OpenCode::new();
    let files = json!([
        {"type": "move", "filePath": "/work/a", "movePath": "/work/b", "additions": 1, "deletions": 3},
        {"type": "delete", "filePath": "/work/c", "patch": "--- c\n+++ c\n@@ -1 +0,0 @@\n-x\n", "deletions": 2},
    ]);
    let call = tool(
        "apply_patch",
        json!({"status": "completed", "metadata": {"files": files}}),
    );
    opencode.write("ses_1", "a", completed("q"), &[step_start(), call]);
    let events = opencode.sandbox.events();
    assert_eq!(
        fields(&events, "file_change", "path"),
        ["/work/b", "/work/c"]
    );
    assert_eq!(fields(&events, "file_change", "op"), ["move", "delete"]);
    assert_eq!(fields(&events, "file_change", "from")[0], "/work/a");
    assert_eq!(fields(&events, "file_change", "lines_removed"), [3, 1]);
}

#[test]
fn show_has_the_diff_and_the_resume_command() {
    let sandbox = Fixture::named("opencode").sandbox();
    let shown = sandbox.run(&["show", "ses_main", "--full"]).stdout;
    assert!(shown.contains(r#"+lighthouse = "red""#), "{shown}");
    assert!(shown.contains("opencode --session ses_main"), "{shown}");
    assert!(!sandbox.stores("kept-from-argos"));
}

#[test]
fn an_imported_session_counts_once() {
    let opencode = OpenCode::with_history();
    let before = opencode.sandbox.events();
    opencode.sql(
        "INSERT INTO session VALUES ('ses_old', NULL, '/work/dev/shop', 'Describe the lighthouse', '1.1.11', 0)",
    );
    for (path, bytes) in files(&opencode.sandbox) {
        let id = path.file_stem().unwrap().to_str();
        let owner = path.parent().unwrap().file_name().unwrap().to_str();
        let insert = match id.unwrap().split_once('_') {
            Some(("msg", _)) => "INSERT INTO message VALUES (?, ?, 0, 0, ?)",
            Some(("prt", _)) => "INSERT INTO part VALUES (?, ?, 'ses_old', 0, 0, ?)",
            _ => continue,
        };
        opencode
            .db
            .execute(insert, params![id, owner, bytes])
            .unwrap();
    }
    assert_eq!(opencode.sandbox.events(), before);
    fs::remove_dir_all(opencode.sandbox.path(FOLDER).join("storage")).unwrap();
    fs::remove_dir_all(opencode.sandbox.path(".argos")).unwrap();
    assert_eq!(total(&opencode.sandbox.events()), total(&before));
}

#[test]
fn an_old_session_is_followed_although_its_own_file_stays() {
    let sandbox = Sandbox::new();
    let write = |path: &str, object: Value| {
        sandbox.write(format!("{FOLDER}/storage/{path}.json"), object.to_string());
    };
    write(
        "session/p/ses_1",
        json!({"id": "ses_1", "directory": "/work/dev/shop"}),
    );
    write("message/ses_1/q", user());
    write("part/q/1", text("Hello."));
    let _watcher = sandbox.watch();
    sandbox.comes_to_hold("Hello.");
    write("part/a/1", step_start());
    write("part/a/2", step_finish());
    write("message/ses_1/a", completed("q"));
    eventually("the request is stored", || {
        total(&sandbox.stored_events()).input == 100
    });
}

#[test]
fn a_watcher_reads_new_rows() {
    let opencode = OpenCode::new();
    let _watcher = opencode.sandbox.watch();
    for prompt in ["one", "two"] {
        opencode.turn("ses_1", prompt);
        opencode.sandbox.comes_to_hold(prompt);
    }
}

#[test]
fn no_file_of_a_database_is_made_or_changed() {
    let opencode = OpenCode::new();
    opencode.turn("ses_1", "only in the wal");
    let copy_of = |suffixes: &[&str]| {
        let copy = Sandbox::new();
        for suffix in suffixes {
            let name = format!("{DATABASE}{suffix}");
            copy.write(&name, fs::read(opencode.sandbox.path(&name)).unwrap());
        }
        copy
    };
    let killed = copy_of(&["", "-wal", "-shm"]);
    let without_index = copy_of(&["", "-wal"]);
    opencode.sql("PRAGMA wal_checkpoint(TRUNCATE)");
    let closed = copy_of(&[""]);
    for sandbox in [&killed, &without_index, &closed] {
        let before = files(sandbox);
        assert_eq!(
            fields(&sandbox.events(), "prompt", "text"),
            ["only in the wal"]
        );
        assert!(files(sandbox) == before);
    }
}

#[test]
fn a_locked_database_is_named_and_read_later() {
    let opencode = OpenCode::with_history();
    opencode.sql("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE; DELETE FROM credential");
    let findings = opencode.sandbox.run(&["doctor", "--json"]).stdout;
    assert!(findings.contains("the database is locked"), "{findings}");
    assert_eq!(opencode.prompts(), ["Describe the lighthouse."]);
    let watcher = opencode.sandbox.watch();
    watcher.logs("the database is locked");
    opencode.sql("ROLLBACK");
    opencode.sandbox.comes_to_hold("Light the lighthouse.");
}

#[test]
fn a_half_migrated_database_is_named_and_read_later() {
    let opencode = OpenCode::with_history();
    opencode.sql("ALTER TABLE part RENAME TO new_part");
    for _ in 0..2 {
        let findings = opencode.sandbox.try_run(&["doctor", "--json"]).stdout;
        assert!(findings.contains("half migrated"), "{findings}");
    }
    assert_eq!(opencode.prompts(), ["Describe the lighthouse."]);
    opencode.sql("ALTER TABLE new_part RENAME TO part");
    assert_eq!(opencode.prompts().len(), 4);
    opencode.sandbox.run(&["doctor"]);
}

#[test]
fn what_cannot_be_read_is_counted_and_costs_nothing_else() {
    let opencode = OpenCode::new();
    let parts = [
        step_start(),
        text("x"),
        json!({"type": "hologram"}),
        step_finish(),
    ];
    opencode.write("ses_1", "a", completed("q"), &parts);
    opencode.sql(
        r#"UPDATE part SET data = '{"type":' WHERE id = 'a_1';
           INSERT INTO event VALUES ('e', 'ses_1', 0, 'session.next.step.ended.2', '{}')"#,
    );
    assert_eq!(total(&opencode.sandbox.events()).input, 100);
    let findings = opencode.sandbox.try_run(&["doctor", "--json"]).stdout;
    for finding in ["damaged", "part/hologram", "session.next.step.ended"] {
        assert!(findings.contains(finding), "{findings}");
    }
}

#[test]
fn an_excluded_session_takes_its_sub_agents_and_no_other() {
    let opencode = OpenCode::new();
    opencode.session("ses_private", None, "/work/private");
    opencode.session("ses_child", Some("ses_private"), "/work/dev/shop");
    opencode.session("ses_kept", Some("ses_1"), "/work/dev/shop");
    opencode
        .sandbox
        .configure("exclude = [\"/work/private\"]\n");
    for session in ["ses_private", "ses_child", "ses_1", "ses_kept"] {
        opencode.turn(session, &format!("hello {session}"));
    }
    let events = opencode.sandbox.events();
    assert_eq!(
        fields(&events, "usage", "session_id"),
        ["ses_1", "ses_kept"]
    );
    assert!(!opencode.sandbox.stores("work/private"));
}

#[test]
fn a_forgotten_session_stays_away_and_the_others_go_on() {
    let opencode = OpenCode::with_history();
    opencode
        .sandbox
        .run(&["forget", "--yes", "--session", "ses_main"]);
    opencode.turn("ses_fork", "more");
    // Other globs make argos read everything again.
    opencode.sandbox.configure("exclude = [\"/elsewhere\"]\n");
    let mut prompts = opencode.prompts();
    prompts.sort_by_key(Value::to_string);
    assert_eq!(
        prompts,
        ["Describe the lighthouse.", "Light the lighthouse.", "more"]
    );
    assert!(!opencode.sandbox.stores("lighthouse is north"));
}

#[test]
fn its_variables_move_the_folder_and_name_the_database() {
    let sandbox = Fixture::named("opencode").sandbox();
    fs::rename(sandbox.path(DATABASE), sandbox.path(FOLDER).join("mine.db")).unwrap();
    fs::rename(sandbox.path(".local/share"), sandbox.path("my data?")).unwrap();
    let mut command = sandbox.command(&["doctor"]);
    command.env("XDG_DATA_HOME", sandbox.path("my data?"));
    command.env("OPENCODE_DB", "mine.db");
    assert!(command.output().unwrap().status.success());
    assert_eq!(of_kind(&sandbox.stored_events(), "prompt").len(), 4);
}
