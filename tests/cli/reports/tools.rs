//! What `argos tools` counts as a shell command, and as a failure.

use serde_json::{Value, json};

use super::columns;
use crate::support::{Claude, Sandbox, Tokens};

fn run(claude: &mut Claude, line: &str, exit_code: i32) {
    let output = format!("Exit code {exit_code}\n");
    claude.tool("Bash", json!({"command": line}), &output, exit_code != 0);
}

fn having_run(line: &str, exit_code: i32) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    run(claude.prompt("go"), line, exit_code);
    sandbox.save(&mut claude);
    sandbox
}

/// The names of the shell commands for which `holds`, in order.
fn commands(sandbox: &Sandbox, holds: impl Fn(&Value) -> bool) -> String {
    let report = sandbox.json(&["tools", "--by", "command"]);
    let rows = report["rows"].as_array().unwrap().iter();
    let rows = rows.filter(|row| holds(row));
    let mut names: Vec<_> = rows.map(|row| row["name"].as_str().unwrap()).collect();
    names.sort();
    names.join(", ")
}

#[test]
fn every_program_of_a_line_counts_once_under_its_subcommand() {
    for (line, expected) in [
        ("git -C app -c a.b=c --no-pager commit -m fix", "git commit"),
        (
            "git add a && git add b && \\\n  git push",
            "git add, git push",
        ),
        (
            "cd 'my app' && CI=1 sudo -u ci timeout -k 5 60 cargo +nightly test",
            "cargo test",
        ),
        (
            "# check\n(. .venv/bin/activate; .venv/bin/python -u -m pytest -q)",
            "python -m pytest",
        ),
        ("python3 scripts/load.py -m fast", "python3"),
        ("mise run lint 2>&1 | tail -5", "mise run lint, tail"),
        ("mise exec go@1.22 -- go test ./...", "go test"),
        (
            "pnpm --filter web run test:unit -- --watch=false",
            "pnpm run test:unit",
        ),
        ("make -j 8 CC=clang check", "make check"),
        (
            "uv run --with rich pytest; npx prettier@3 .",
            "npx prettier, uv run pytest",
        ),
        (
            "go run main; docker compose -f a.yml up -d",
            "docker compose up, go run",
        ),
        ("for f in $(ls); do gofmt -l \"$f\"; done", "gofmt, ls"),
        ("if [ -f a ]; then rm a; else touch a; fi", "rm, touch"),
        (
            "gh pr view --json a | jq '.a | sort_by(.b); c'",
            "gh pr view, jq",
        ),
        (
            "git commit -m \"$(cat <<'EOF'\nDon't; make it\nEOF\n)\" && git log",
            "git commit, git log",
        ),
        (
            "cat <<EOF > a.sh && chmod +x a.sh\nrm b\nEOF\n./a.sh",
            "a.sh, cat, chmod",
        ),
        ("bash -lc 'npm ci && npm test'", "npm ci, npm test"),
        (
            "find . -print0 | xargs -0 -n 1 shellcheck",
            "find, shellcheck",
        ),
        ("twice() { ninja; ninja; }; twice; $EDITOR a", "ninja"),
        ("ls && grep \"never closed; rm a", "grep, ls"),
    ] {
        assert_eq!(
            commands(&having_run(line, 0), |row| row["calls"] == 1),
            expected,
            "{line}"
        );
    }
}

#[test]
fn a_long_line_counts_whole() {
    let paths = "src/some/file.rs ".repeat(100);
    let sandbox = having_run(&format!("git add {paths}; git commit -m all"), 1);
    assert_eq!(commands(&sandbox, |_| true), "git add, git commit");
    assert_eq!(commands(&sandbox, |row| row["failed"] == 1), "git commit");
}

#[test]
fn deep_nesting_and_long_chains_do_no_harm() {
    let nested = format!("ls; {}pwd{}", "( ".repeat(5000), " )".repeat(5000));
    assert_eq!(commands(&having_run(&nested, 0), |_| true), "ls");
    let chain = "pwd && ".to_owned() + &"ls && ".repeat(4000) + "id";
    assert_eq!(commands(&having_run(&chain, 0), |_| true), "id, ls, pwd");
}

#[test]
fn a_program_is_blamed_or_cleared_only_where_the_exit_code_is_its_own() {
    for (line, cleared, blamed) in [
        ("cd app && make && echo done", "echo, make", "make"),
        ("make && ./check", "check, make", ""),
        ("make; ./check", "check", "check"),
        ("set -e\nmake\n./check", "check", ""),
        ("make || ./check", "", "check"),
        ("make || exit 1; ./check", "", ""),
        ("make | tail", "tail", ""),
        ("make | grep x", "grep", "grep"),
        ("./check && make 2>&1 | grep x", "check, grep", ""),
        ("set -o pipefail; make | tail", "make, tail", "make"),
        ("make & ./check", "check", "check"),
        ("[ -f a ] && make", "make", ""),
        ("for a in b; do make; done", "", ""),
    ] {
        let is_cleared = |row: &Value| row["failure_rate"] == 0.0;
        assert_eq!(
            commands(&having_run(line, 0), is_cleared),
            cleared,
            "{line}"
        );
        let is_blamed = |row: &Value| row["failed"] == 1;
        assert_eq!(commands(&having_run(line, 1), is_blamed), blamed, "{line}");
    }
    let killed = having_run("make; ./check", 137);
    assert_eq!(commands(&killed, |row| row["unclear"] == 1), "check, make");
}

#[test]
fn a_lines_time_goes_to_the_program_that_does_its_work() {
    let has_time = |row: &Value| !row["median_ms"].is_null();
    assert_eq!(
        commands(&having_run("cd a && make | grep b | tail", 0), has_time),
        "make"
    );
    assert_eq!(commands(&having_run("make && ./check", 0), has_time), "");
}

#[test]
fn first_words_find_every_subcommand() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.prompt("go");
    run(&mut claude, "git add a; git commit", 1);
    run(&mut claude, "gitk", 0);
    run(&mut claude, "git status", 0);
    sandbox.save(&mut claude);
    let outcomes = |name| columns(&sandbox.json(&["tools", name]), &["outcome"]);
    assert_eq!(outcomes("git"), json!([["ok"], ["failed"]]));
    assert_eq!(outcomes("git add"), json!([["unclear"]]));
}

#[test]
fn calls_that_never_ran_or_ended_are_neither_failures_nor_ok() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let input = json!({"command": "make"});
    claude.prompt("go");
    run(&mut claude, "make", 0);
    run(&mut claude, "make", 2);
    for output in [
        "The user doesn't want to proceed with this tool use.",
        "<tool_use_error>Sibling tool call errored</tool_use_error>",
    ] {
        claude.tool("Bash", input.clone(), output, true);
    }
    claude.call("Bash", input, Tokens::new(3, 0, 0, 5));
    sandbox.save(&mut claude);

    let counts = [
        "calls",
        "failed",
        "declined",
        "cancelled",
        "no_result",
        "failure_rate",
    ];
    assert_eq!(
        columns(&sandbox.json(&["tools"]), &counts),
        json!([[5, 1, 1, 1, 1, 0.5], [5, 1, 1, 1, 1, 0.5]])
    );
    let failures = sandbox.json(&["tools", "Bash", "--failed"]);
    assert_eq!(columns(&failures, &["exit_code"]), json!([[2]]));
    let list = sandbox.run(&["tools", "make"]).stdout;
    for result in [" ok ", "exit 2", "declined", "cancelled", "no result"] {
        assert_eq!(list.matches(result).count(), 1, "{result} in {list}");
    }
}
