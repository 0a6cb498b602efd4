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
    let sandbox = Sandbox::new();
    let mut parent = claude_in(1, "/work/client");
    let mut child = parent.subagent(2);
    child.cwd = "/tmp/build".into();
    child.turn("Task", "ok");
    sandbox.save(&mut parent);
    sandbox.save(&mut child);
    sandbox.save(Codex::with(3, json!({"cwd": "/gone/.codex/worktrees/1f2e/client"})).prompt("Go"));
    sandbox.configure("exclude = [\"/work/client\"]\n");
    assert!(sandbox.events().is_empty());
}

/// Whether a session in `folder` is stored under these settings.
fn is_stored(sandbox: &Sandbox, key: &str, glob: &str, folder: &str) -> bool {
    let _ = std::fs::remove_dir_all(sandbox.path(".argos"));
    let mut claude = claude_in(1, folder);
    sandbox.write(claude.path(), claude.take());
    sandbox.configure(&format!("{key} = ['{glob}']\n"));
    !sandbox.events().is_empty()
}

#[test]
fn exclude_holds_for_every_spelling_and_include_for_one() {
    let sandbox = Sandbox::new();
    for (glob, folder) in [
        ("/work/client", "/Work/CLIENT/api"),
        ("/work/Ärger", "/work/äRGER"),
        ("/work/caf\u{e9}", "/work/cafe\u{301}/api"),
        ("cafe\u{301}-*", "/work/caf\u{e9}-1"),
        (r"C:\Work\client", r"c:\work\client\api"),
        ("c:/work/client/**", r"\\?\C:\work\client"),
        ("/mnt/c/work/client", r"C:\work\client"),
        ("client", r"D:\work\client\api"),
        ("/work/[old] client", "/work/[old] client"),
        ("/work//client/", "/work/client/"),
    ] {
        assert!(
            !is_stored(&sandbox, "exclude", glob, folder),
            "{glob} misses {folder}"
        );
    }
    assert!(is_stored(
        &sandbox,
        "exclude",
        "/work/client",
        "/work/client-2"
    ));
    assert!(is_stored(
        &sandbox,
        "include",
        "/work/client/",
        "/work/client/api"
    ));
    assert!(!is_stored(
        &sandbox,
        "include",
        "/work/client",
        "/work/Client"
    ));
}

#[cfg(unix)]
#[test]
fn exclude_holds_through_a_link_on_either_side() {
    let sandbox = Sandbox::new();
    sandbox.write("real/client/file", "");
    sandbox.write("links/file", "");
    std::os::unix::fs::symlink(sandbox.path("real"), sandbox.path("link")).unwrap();
    std::os::unix::fs::symlink(sandbox.path("real/client"), sandbox.path("links/client-a"))
        .unwrap();
    for (glob, folder) in [
        ("~/link/client", "real/client"),
        ("~/real/cl*", "link/client/gone"),
        ("~/links/client-*", "real/client"),
    ] {
        let folder = sandbox.path(folder);
        assert!(
            !is_stored(&sandbox, "exclude", glob, folder.to_str().unwrap()),
            "{glob}"
        );
    }
}

#[test]
fn a_worktree_whose_git_cannot_be_read_waits() {
    for (repository, prompts) in [("client", 0), ("shop", 1)] {
        let sandbox = Sandbox::new();
        sandbox.configure("exclude = [\"~/client\"]\n");
        sandbox.write("tree/.git", "");
        sandbox.save(&mut claude_in(1, sandbox.path("tree").to_str().unwrap()));
        let ran = sandbox.try_run(&["events"]);
        assert_eq!(ran.stdout, "");
        assert!(ran.stderr.contains(".git does not tell"), "{}", ran.stderr);
        sandbox.write(
            "tree/.git",
            format!("gitdir: ../{repository}/.git/worktrees/tree\n"),
        );
        assert_eq!(of_kind(&sandbox.events(), "prompt").len(), prompts);
    }
}

#[test]
fn a_worktree_that_is_gone_is_known_from_its_excluded_repository() {
    let sandbox = Sandbox::new();
    sandbox.write("client/.git/worktrees/tree/gitdir", "/gone/tree/.git\n");
    assert!(!is_stored(
        &sandbox,
        "exclude",
        "~/client",
        "/gone/tree/src"
    ));
}

#[test]
fn names_are_masked_and_a_path_stays_in_its_checkout() {
    let sandbox = Sandbox::new();
    sandbox.configure("[mask]\npatterns = ['ACME-[0-9]+$']\n");
    let mut claude = Claude::new(1);
    claude.cwd = "/work/ACME-12".into();
    claude.branch = "fix/ACME-34".into();
    claude.prompt("Go").tool(
        "Write",
        json!({"file_path": "a.rs", "content": "x"}),
        "ok",
        false,
    );
    sandbox.save(&mut claude);
    let events = sandbox.events();
    assert!(!json!(events).to_string().contains("ACME-"));
    assert_eq!(
        fields(&events, "file_change", "path"),
        ["/work/[masked:custom]/a.rs"]
    );
}
