//! Commits and pull requests: their events, `argos commits`, and their bill.

use serde_json::{Value, json};

use crate::support::*;

const URL: &str = "https://github.com/acme/shop/pull/7";
const COMMIT: &str = "git add . && git -C . commit -m 'Add the cart'";

fn shell(claude: &mut Claude, command: &str, output: &str) {
    claude.tool("Bash", json!({"command": command}), output, false);
}

fn reply(claude: &mut Claude) {
    claude.reply("Done.", Tokens::new(5, 9400, 200, 120));
}

fn column(rows: &Value, field: &str) -> Value {
    let rows = rows.as_array().unwrap().iter();
    rows.map(|row| row[field].clone()).collect()
}

fn link(claude: &mut Claude) {
    claude.line(json!({"type": "pr-link", "prNumber": 7, "prUrl": URL}));
}

/// Work on `main`, two commits and a pull request, other work, and a fix in another agent.
fn history() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.turn("Build a cart", "ok");
    claude.branch = "feat/cart".into();
    claude.prompt("Ship it");
    shell(
        &mut claude,
        COMMIT,
        "[feat/cart 1111aaa] Add the cart\n 1 file changed",
    );
    shell(&mut claude, "cargo test", "ok");
    let both = json!({"command": "git commit -am Test && gh pr create --fill"});
    let call = claude.call("Bash", both, Tokens::new(1, 0, 0, 1));
    link(&mut claude);
    let output = format!("[feat/cart 2222bbb] Test\n{URL}");
    claude.result(&call, &output, false, json!({}));
    reply(&mut claude);
    claude.turn("Something else", "ok");
    link(&mut claude);
    let mut codex = Codex::with(2, json!({"cwd": "/work/dev/shop"}));
    codex.time_ms = claude.time_ms;
    codex
        .prompt("Answer the review")
        .command(
            "git commit -am Fix; git push",
            "[feat/cart 3333ccc] Fix\nrejected",
            1,
        )
        .reply("Done.", Tokens::new(300, 8700, 0, 140));
    sandbox.save(&mut claude);
    sandbox.save(&mut codex);
    sandbox
}

#[test]
fn work_counts_toward_what_its_session_made_next() {
    let sandbox = history();
    let made = sandbox.json(&["commits"]);
    let rows = &made["rows"];
    assert_eq!(
        column(rows, "hash"),
        json!(["3333ccc", "2222bbb", "1111aaa"])
    );
    assert_eq!(column(rows, "pr"), json!([7, 7, 7]));
    assert_eq!(column(rows, "turn_number"), json!([1, 2, 2]));
    assert_eq!(column(rows, "requests"), json!([2, 2, 3]));
    assert_eq!(column(&made["pull_requests"], "requests"), json!([8]));
    assert_eq!(fields(&sandbox.events(), "pull_request", "url"), [URL]);

    let by_pr = sandbox.json(&["usage", "--by", "pr"]);
    assert_eq!(column(&by_pr["rows"], "pr"), json!([7, null]));
    assert_eq!(column(&by_pr["rows"], "requests"), json!([8, 2]));
    assert_eq!(by_pr["totals"], sandbox.json(&["usage"])["totals"]);
    let own = sandbox.json(&["usage", "--pr", "#7"]);
    assert_eq!(own["totals"]["cost_usd"], by_pr["rows"][0]["cost_usd"]);
    let sessions = sandbox.json(&["sessions", "--pr", "7"]);
    assert_eq!(column(&sessions["rows"], "turns"), json!([1, 2]));
    let none = sandbox.run(&["usage", "--pr", "8"]).stderr;
    assert!(none.contains("No requests with --pr 8"), "{none}");
}

#[test]
fn a_number_in_two_repositories_is_two_pull_requests() {
    let sandbox = history();
    let mut other = Claude::new(3);
    other.cwd = "/work/dev/blog".into();
    other.prompt("Open it");
    shell(&mut other, "gh pr create", &URL.replace("shop", "blog"));
    sandbox.save(&mut other);
    let rows = &sandbox.json(&["usage", "--by", "pr"])["rows"];
    assert_eq!(column(rows, "pr"), json!([7, null, 7]));
    let blog = sandbox.json(&["usage", "--pr", "7", "--project", "blog"]);
    assert_eq!(blog["totals"]["requests"], 1);
}

#[test]
fn branch_takes_globs() {
    let sandbox = history();
    let requests = |glob| sandbox.json(&["usage", "--branch", glob])["totals"]["requests"].take();
    assert_eq!(requests("FEAT/*"), 6);
    assert_eq!(requests("feat"), 0);
    let commits = sandbox.json(&["commits", "--branch", "*cart"]);
    assert_eq!(commits["rows"].as_array().unwrap().len(), 3);
    let refusal = sandbox.try_run(&["usage", "--branch", "[a"]).stderr;
    assert!(refusal.contains("is not a glob"), "{refusal}");
}

#[test]
fn only_what_a_command_made_is_an_event() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.prompt("Go");
    let refusal = format!("a pull request for branch \"a\" already exists:\n{URL}");
    for (command, output) in [
        ("cat log.txt", "[main 0000aaa] Read"),
        ("grep -A1 'git commit' log.txt", "[main 0000bbb] Quoted"),
        (
            "git commit -m No; git log --oneline -1",
            "nothing to commit\n0000ccc Old",
        ),
        ("gh pr view", URL),
        ("gh pr create", &refusal),
        (
            "git commit",
            "\u{1b}[1m[main (root-commit) 1111aaa] First [x] one\r\n",
        ),
        (
            "git rebase --continue",
            "Rebasing (1/2)\r[detached HEAD 2222bbb] Second",
        ),
        (
            "git commit -qm 'Third' && git log --oneline -2",
            "3333ccc Third\n2222bbb Second",
        ),
        (
            "git commit -q -F - <<'EOF'\nFourth\nEOF\ngit log --oneline",
            "4444ddd (HEAD -> main) Fourth",
        ),
    ] {
        shell(&mut claude, command, output);
    }
    sandbox.save(&mut claude);
    let events = sandbox.events();
    let subjects = fields(&events, "commit", "subject");
    assert_eq!(subjects, ["First [x] one", "Second", "Third", "Fourth"]);
    let branches = fields(&events, "commit", "on_branch");
    assert_eq!(branches[..2], [json!("main"), Value::Null]);
    assert!(of_kind(&events, "pull_request").is_empty());
}

#[test]
fn a_result_that_comes_in_a_later_run_or_to_a_poll_counts_without_any_text() {
    let sandbox = Sandbox::new();
    sandbox.configure("[store]\ncontent = \"none\"");
    let mut codex = Codex::new(1);
    let call = codex
        .prompt("Commit")
        .call("exec_command", json!({"cmd": COMMIT}));
    sandbox.save(&mut codex);
    sandbox.run(&["backfill"]);
    codex.output(
        &call,
        "Wall time: 1 seconds\nProcess running with session ID 5\nOutput:\n",
    );
    let poll = codex.call("write_stdin", json!({"session_id": 5}));
    let ended = "Wall time: 1 seconds\nProcess exited with code 0\nOutput:\n";
    codex.output(&poll, &format!("{ended}[main 1111aaa] Add the cart"));
    sandbox.save(&mut codex);
    let rows = &sandbox.json(&["commits"])["rows"];
    assert_eq!(column(rows, "hash"), json!(["1111aaa"]));
    assert!(!sandbox.stores("Add the cart"));
}

#[test]
fn a_subject_is_masked_and_a_fork_repeats_nothing() {
    let sandbox = Sandbox::new();
    let token = ["ghp_", "R7kQ2mX9vL4pT8wZ1nB6cY3dF5gH0jS2aE7u"].concat();
    let mut claude = Claude::new(1);
    claude.prompt("Ship it");
    shell(&mut claude, COMMIT, &format!("[main 1111aaa] Use {token}"));
    shell(&mut claude, "gh pr create", URL);
    let lines = claude.take();
    let fork = Claude::new(2);
    sandbox.write(claude.path(), &lines);
    sandbox.write(fork.path(), lines.replace(&claude.session, &fork.session));
    let events = sandbox.events();
    assert_eq!(fields(&events, "commit", "hash"), ["1111aaa"]);
    assert_eq!(fields(&events, "pull_request", "number"), [7]);
    assert!(!sandbox.stores(&token));
}
