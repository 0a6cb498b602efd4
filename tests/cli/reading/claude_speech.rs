//! Who said what in Claude Code's lines: prompts, notices and refusals.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{SOME, read};
use crate::support::*;

const REFUSAL: &str = "The user doesn't want to proceed with this tool use. It was rejected.";

fn user(blocks: Value) -> Value {
    json!({"type": "user", "message": {"content": blocks}})
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn notices(events: &[Value]) -> Value {
    let notices = of_kind(events, "notice").into_iter();
    notices
        .map(|notice| json!([notice["source"], notice["text"], notice["begins_turn"]]))
        .collect()
}

#[test]
fn words_typed_while_approving_a_call_are_a_prompt_of_its_turn() {
    let mut claude = Claude::new(1);
    claude.prompt("Tidy up");
    for words in [
        "and keep the tests",
        "Tool loaded.",
        "<system-reminder>x</system-reminder>",
    ] {
        let call = claude.call("Bash", json!({"command": "rm a"}), SOME);
        let result = json!({"type": "tool_result", "tool_use_id": call, "content": "ok"});
        claude.line(user(json!([result, text(words)])));
    }
    let events = read(claude.reply("Done.", SOME));
    assert_eq!(
        fields(&events, "prompt", "text"),
        ["Tidy up", "and keep the tests"]
    );
    let turns = fields(&events, "prompt", "turn_id");
    assert_eq!(turns[0], turns[1]);
    assert_eq!(fields(&events, "turn_end", "outcome"), ["completed"]);
}

#[test]
fn an_image_is_a_prompt_and_an_editors_note_is_none() {
    let mut claude = Claude::new(1);
    let note = "<ide_opened_file>a.py is open.</ide_opened_file>";
    claude
        .line(user(json!([text(note)])))
        .prompt(note)
        .line(user(json!([text(note), {"type": "image"}])))
        .prompt(&format!("{note}\nWhy?"))
        .prompt("<div>What is this?</div>")
        .prompt("Stop hook says no. Why?");
    assert_eq!(
        fields(&read(&mut claude), "prompt", "text"),
        [
            "[image]",
            "Why?",
            "<div>What is this?</div>",
            "Stop hook says no. Why?"
        ]
    );
}

#[test]
fn what_nobody_typed_is_kept_as_notices() {
    let mut claude = Claude::new(1);
    let local = |content| json!({"type": "system", "subtype": "local_command", "content": content});
    let queued =
        json!({"type": "queued_command", "commandMode": "task-notification", "prompt": "Built"});
    claude
        .prompt("<bash-input>make</bash-input>")
        .prompt("<bash-stdout>cc a.c</bash-stdout><bash-stderr>no a.c</bash-stderr>")
        .line(local("<command-name>/mcp</command-name>"))
        .line(local("<local-command-stdout>No servers</local-command-stdout>"))
        .prompt("<local-command-stdout></local-command-stdout>")
        .line(json!({"type": "user", "isCompactSummary": true, "message": {"content": "So far"}}))
        .prompt("Deploy")
        .prompt("Operation stopped by hook: it is Friday")
        .prompt("<teammate-message teammate_id=\"ann\" summary=\"a > b\">\nAll clear.\n</teammate-message>")
        .line(json!({"type": "attachment", "attachment": queued}))
        .prompt("<agent-notification><summary>Review done</summary></agent-notification>");
    let events = read(&mut claude);
    assert_eq!(
        fields(&events, "prompt", "text"),
        ["!make", "/mcp", "Deploy"]
    );
    let expected = json!([
        ["command", "cc a.c\nno a.c", false],
        ["command", "No servers", false],
        ["summary", "So far", false],
        ["hook", "Operation stopped by hook: it is Friday", false],
        ["teammate", "ann: All clear.", true],
        ["task", "Built", false],
        ["task", "Review done", true],
    ]);
    assert_eq!(notices(&events), expected);
}

#[test]
fn a_queued_prompt_overtakes_a_notification_that_waits_for_the_turns_end() {
    let mut claude = Claude::new(1);
    claude.version = "2.1.37".into();
    let queue = |operation, content| json!({"type": "queue-operation", "operation": operation, "content": content});
    let notification = "<task-notification><summary>Built</summary></task-notification>";
    claude
        .prompt("Build")
        .line(queue("enqueue", notification))
        .line(queue("enqueue", "And test"))
        .line(queue("remove", ""))
        .reply("Done.", SOME)
        .line(queue("dequeue", ""))
        .prompt(notification);
    let events = read(&mut claude);
    assert_eq!(fields(&events, "prompt", "text"), ["Build", "And test"]);
    assert_eq!(notices(&events), json!([["task", "Built", true]]));
}

#[test]
fn a_call_that_never_ran_says_why() {
    let mut claude = Claude::new(1);
    claude.prompt("Go");
    for (output, failed) in [
        (REFUSAL, true),
        (
            "<tool_use_error>Sibling tool call errored</tool_use_error>",
            true,
        ),
        (
            "<tool_use_error>Cancelled: parallel tool call Bash(ls) errored</tool_use_error>",
            true,
        ),
        (&format!("Exit code 1\n{REFUSAL}"), true),
        (REFUSAL, false),
    ] {
        claude.tool("Bash", json!({"command": "cat log"}), output, failed);
    }
    let events = read(&mut claude);
    assert_eq!(
        json!(fields(&events, "tool_result", "not_run")),
        json!(["declined", "cancelled", "cancelled", null, null])
    );
    assert_eq!(
        fields(&events, "tool_result", "failed"),
        [true, true, true, true, false]
    );
}

#[test]
fn an_unknown_record_troubles_doctor_only_if_it_may_carry_something() {
    let system =
        |more: Value| json!({"type": "system", "subtype": "new", "content": "Hi", "more": more});
    for (record, is_harmless) in [
        (json!({"type": "agent-color", "agentColor": "red"}), true),
        (json!({"type": "new", "colour": "red"}), true),
        (system(json!(1)), true),
        (system(json!({"usage": {"input_tokens": 5}})), false),
        (json!({"type": "new", "message": {"content": "Hi"}}), false),
    ] {
        let sandbox = Sandbox::new();
        let mut claude = Claude::new(1);
        claude.turn("Go", "ok");
        sandbox.save(claude.line(record.clone()));
        sandbox.run(&["backfill"]);
        let status = sandbox.command(&["doctor"]).output().unwrap().status;
        assert_eq!(status.success(), is_harmless, "{record}");
    }
}

#[test]
fn a_teammate_that_no_human_prompts_does_not_trouble_doctor() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.turn(
        "<teammate-message teammate_id=\"lead\">Test it.</teammate-message>",
        "ok",
    );
    sandbox.save(&mut claude);
    assert!(of_kind(&sandbox.events(), "prompt").is_empty());
    sandbox.run(&["doctor"]);
}

/// The store is what format 2 made of the transcript beside it.
#[test]
fn an_upgraded_store_comes_to_hold_what_a_new_one_does() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/upgrade");
    let with_transcript = || {
        let sandbox = Sandbox::new();
        let lines = fs::read(folder.join("claude.jsonl")).unwrap();
        sandbox.write(Claude::new(1).path(), lines);
        sandbox
    };
    let upgraded = with_transcript();
    let store = fs::File::open(folder.join("store.db.zst")).unwrap();
    upgraded.write(".argos/store.db", zstd::decode_all(store).unwrap());
    assert_eq!(of_kind(&upgraded.stored_events(), "prompt").len(), 7);

    upgraded.run(&["backfill"]);
    let new = with_transcript();
    let said = |sandbox: &Sandbox| {
        let mut events = sandbox.events();
        events.retain(|event| event["kind"] != "usage" && event["kind"] != "session");
        essence(&events)
    };
    assert_eq!(said(&upgraded), said(&new));
    assert_eq!(of_kind(&upgraded.events(), "prompt").len(), 4);
    let turns = |sandbox: &Sandbox| {
        let text = sandbox.run(&["show"]).stdout;
        text.split_once("Turn 1").unwrap().1.to_owned()
    };
    assert_eq!(turns(&upgraded), turns(&new));
    upgraded.assert_store_is_sound();
}
