//! Which project and branch a turn belongs to, and which are stored at all.

use serde_json::json;

use super::read;
use crate::support::*;

fn claude_in(number: u32, folder: &str) -> Claude {
    let mut claude = Claude::new(number);
    claude.cwd = folder.into();
    claude.turn(&format!("Work in {folder}"), "ok");
    claude
}

#[test]
fn each_turn_has_its_own_branch() {
    let mut claude = claude_in(1, "/work/dev/shop");
    claude.branch = "fix/cart".into();
    claude.turn("Again", "ok");
    assert_eq!(
        fields(&read(&mut claude), "usage", "branch"),
        ["main", "main", "fix/cart", "fix/cart"]
    );
}

#[test]
fn a_worktree_that_is_gone_belongs_to_its_repository() {
    for folder in [
        "/gone/shop/.claude/worktrees/brave-fox/src",
        "/gone/shop/.worktrees/a",
        "/gone/.codex/worktrees/1f2e/shop",
    ] {
        assert_eq!(
            read(&mut claude_in(1, folder))[0]["project"],
            "shop",
            "{folder}"
        );
    }
    let git = json!({"repository_url": "https://dev:hunter2@git.example/acme/shop.git"});
    let session = &read(&mut Codex::with(
        1,
        json!({"cwd": "/gone/shop-hotfix", "git": git}),
    ))[0];
    assert_eq!(
        json!([session["project"], session["remote"]]),
        json!(["shop", "https://git.example/acme/shop.git"])
    );
}

#[test]
fn a_worktree_on_disk_and_a_subfolder_belong_to_their_repository() {
    let sandbox = Sandbox::new();
    sandbox.write("결제/.git/worktrees/other/HEAD", "");
    sandbox.write("other/.git", "gitdir: ../결제/.git/worktrees/other\n");
    for (number, folder) in [(1, "other"), (2, "결제/src/deep")] {
        sandbox.save(&mut claude_in(
            number,
            sandbox.path(folder).to_str().unwrap(),
        ));
    }
    assert_eq!(fields(&sandbox.events(), "prompt", "project"), ["결제"; 2]);
}

#[test]
fn an_excluded_folder_is_never_stored_until_it_is_let_in() {
    let sandbox = Sandbox::new();
    let folders = [
        "/work/dev/shop",
        "/work/dev/client-x/api",
        "/work/dev/client-x/.worktrees/a",
        "/elsewhere",
    ];
    (1..)
        .zip(folders)
        .for_each(|(number, folder)| sandbox.save(&mut claude_in(number, folder)));
    sandbox.configure("include = [\"/work/**\"]\nexclude = [\"client-*\"]\n");
    assert_eq!(
        fields(&sandbox.events(), "prompt", "text"),
        ["Work in /work/dev/shop"]
    );
    assert!(
        sandbox.stores("Work in /work/dev/shop")
            && !sandbox.stores("client-x")
            && !sandbox.stores("in /elsewhere")
    );
    sandbox.configure("");
    assert_eq!(of_kind(&sandbox.events(), "prompt").len(), 4);
}

#[test]
fn an_exclusion_follows_a_subagent_elsewhere_and_a_worktree_that_is_gone() {
    let (sandbox, mut parent) = (Sandbox::new(), claude_in(1, "/work/client"));
    let mut child = parent.subagent(2);
    child.cwd = "/tmp/build".into();
    child.turn("Task", "ok");
    sandbox.save(&mut parent);
    sandbox.save(&mut child);
    sandbox.save(Codex::with(3, json!({"cwd": "/gone/.codex/worktrees/1f2e/client"})).prompt("Go"));
    sandbox.configure("exclude = [\"/work/client\"]\n");
    assert!(sandbox.events().is_empty());
}
