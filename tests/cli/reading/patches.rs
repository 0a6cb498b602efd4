//! Every way in which Codex applies a patch gives the same changes.

use serde_json::{Value, json};

use super::read;
use crate::support::*;

const PATCH: &str = "*** Begin Patch
*** Add File: docs/새 문서.md
+one
+two
*** Update File: src/tax.rs
@@
 *** Add File: context, not a header
-old
+new
*** Update File: a.txt
*** Move to: b.txt
*** Delete File: gone.txt
*** End Patch
";
const APPLIED: &str = "Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess. Updated the following files:\nA docs/새 문서.md\nM src/tax.rs\nM b.txt\nD gone.txt\n";

fn changes(codex: &mut Codex) -> Vec<Value> {
    let change = |c: &&Value| {
        json!([
            c["op"],
            c["path"],
            c["from"],
            c["lines_added"],
            c["lines_removed"]
        ])
    };
    of_kind(&read(codex), "file_change")
        .iter()
        .map(change)
        .collect()
}

fn expected(folder: &str) -> Vec<Value> {
    vec![
        json!(["add", format!("{folder}/docs/새 문서.md"), null, 2, 0]),
        json!(["update", format!("{folder}/src/tax.rs"), null, 1, 1]),
        json!([
            "move",
            format!("{folder}/b.txt"),
            format!("{folder}/a.txt"),
            0,
            0
        ]),
        json!(["delete", format!("{folder}/gone.txt"), null, 0, 0]),
    ]
}

fn through(tool: &str, arguments: Value, output: &str) -> Vec<Value> {
    let mut codex = Codex::new(1);
    let call = codex.prompt("Go").call(tool, arguments);
    changes(codex.output(&call, output))
}

#[test]
fn as_a_tool_of_its_own() {
    assert_eq!(
        through("apply_patch", json!({"input": PATCH}), APPLIED),
        expected("/work/dev/billing")
    );
    let mut codex = Codex::new(1);
    codex.prompt("Go").item(
        "custom_tool_call",
        json!({"name": "apply_patch", "call_id": "c", "input": PATCH}),
    );
    codex.item(
        "custom_tool_call_output",
        json!({"call_id": "c", "output": APPLIED}),
    );
    assert_eq!(changes(&mut codex), expected("/work/dev/billing"));
}

#[test]
fn as_a_command_of_any_shell_tool() {
    let heredoc = format!("apply_patch <<'EOF'\n{PATCH}EOF\n");
    for tool in [
        "shell",
        "local_shell",
        "shell_command",
        "exec_command",
        "container.exec",
        "Bash",
        "Shell",
    ] {
        for command in [
            json!(["apply_patch", PATCH]),
            json!(["bash", "-lc", heredoc]),
            json!(heredoc),
        ] {
            assert_eq!(
                through(tool, json!({"command": command}), APPLIED),
                expected("/work/dev/billing"),
                "{tool}"
            );
        }
    }
}

#[test]
fn paths_follow_the_working_folder_and_cd() {
    let arguments = json!({"cmd": format!("cd 'web app' && apply_patch <<EOF\n{PATCH}EOF"), "workdir": "../shop"});
    assert_eq!(
        through("exec_command", arguments, APPLIED),
        expected("/work/dev/shop/web app")
    );
}

#[test]
fn a_script_may_patch_a_file_twice_above_its_folder_after_a_subshell() {
    let patch =
        "apply_patch <<EOF\n*** Begin Patch\n*** Update File: ../a.txt\n+1\n*** End Patch\nEOF\n";
    let output = "Success. Updated the following files:\nM ../a.txt\n".repeat(2);
    let changes = through(
        "exec_command",
        json!({"cmd": format!("(cd web && make)\n{patch}{patch}")}),
        &output,
    );
    assert_eq!(
        changes,
        vec![json!(["update", "/work/dev/a.txt", null, 1, 0]); 2]
    );
}

#[test]
fn a_patch_that_failed_or_was_only_printed_changes_nothing() {
    assert!(
        through(
            "apply_patch",
            json!({"input": PATCH}),
            "apply_patch verification failed: no such file"
        )
        .is_empty()
    );
    let printed = format!("Exit code: 0\nOutput:\n{PATCH}");
    assert!(
        through(
            "shell_command",
            json!({"command": format!("cat <<EOF\n{PATCH}EOF")}),
            &printed
        )
        .is_empty()
    );
}

#[test]
fn inside_code_mode() {
    let mut codex = Codex::new(1);
    let edits = json!({"/r/new.rs": {"type": "add", "content": "1\n2\n"}, "/r/old.rs": {"type": "update", "unified_diff": "@@\n-a\n+b\n"}});
    let item =
        json!({"type": "FileChange", "id": "exec-7", "status": "completed", "changes": edits});
    codex
        .prompt("Go")
        .event("item_completed", json!({"item": item}));
    assert_eq!(
        changes(&mut codex),
        [
            json!(["add", "/r/new.rs", null, 2, 0]),
            json!(["update", "/r/old.rs", null, 1, 1])
        ]
    );
}
