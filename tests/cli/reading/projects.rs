//! Which project and branch a turn belongs to, and which are stored at all.

use serde_json::{Value, json};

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

/// Edits `src/cart.rs` below `top`, in a session that began in `start` and has moved to `top/src`.
fn edit_in(sandbox: &Sandbox, number: u32, start: &str, top: &str, branch: &str) {
    let mut claude = Claude::new(number);
    claude.cwd = start.into();
    claude.branch = branch.into();
    claude.prompt("Go");
    claude.cwd = format!("{top}/src");
    let input = json!({"file_path": format!("{top}/src/cart.rs"), "content": "x"});
    sandbox.save(claude.tool("Write", input, "ok", false));
}

fn edited_files(sandbox: &Sandbox) -> Vec<Value> {
    let files = sandbox.json(&["files"]);
    let rows = files["rows"].as_array().unwrap().iter();
    rows.map(|row| json!([row["path"], row["edits"]])).collect()
}

#[test]
fn a_file_is_one_row_in_worktrees_whose_names_have_slashes() {
    let sandbox = Sandbox::new();
    let worktrees = [
        // The session's first folder, the worktree's name, and its branch.
        (".worktrees/kim/cart", "kim/cart", "kim/cart"),
        (".worktrees/kim/cart", "kim/cart", "HEAD"),
        (".worktrees/kim/2027/cart", "kim/2027/cart", "main"),
        (".worktrees/kim/cart/src", "kim/cart", "kim/other"),
        ("", "kim/api", "kim/api"),
        ("", "feature/cart", "main"),
        (".worktrees/fix", "fix", "fix/cart"),
        (".worktrees/3/billing", "3", "kim/cart"),
        (".worktrees/cart/billing", "cart", "worktree-cart"),
        (".worktrees/cart/src", "cart", "main"),
    ];
    for (number, (start, name, branch)) in (1..).zip(worktrees) {
        let top = format!("/gone/shop/.worktrees/{name}");
        edit_in(
            &sandbox,
            number,
            &format!("/gone/shop/{start}"),
            &top,
            branch,
        );
    }
    sandbox.write(
        "shop/.worktrees/a/web/.git",
        "gitdir: ../../../.git/worktrees/web\n",
    );
    let on_disk = sandbox.path("shop/.worktrees/a/web");
    edit_in(&sandbox, 20, "/gone", on_disk.to_str().unwrap(), "main");
    assert_eq!(edited_files(&sandbox), [json!(["src/cart.rs", 11])]);
}

#[test]
fn a_folder_is_one_project_however_it_is_spelled() {
    let sandbox = Sandbox::new();
    let spellings = [
        (r"C:\Code\Shop", r"C:\Code\Shop"),
        (r"C:\Code\Shop", "c:/code/shop"),
        (r"c:\code\shop\", "/c/Code/Shop"),
        (r"\\?\C:\Code\Shop", "/mnt/c/code/SHOP"),
        (r"\\wsl$\Ubuntu\gone\shop", "/gone/shop"),
        ("/Users/kim/Caf\u{e9}/Shop", "/Users/kim/cafe\u{301}/shop"),
    ];
    for (number, (start, top)) in (1..).zip(spellings) {
        edit_in(&sandbox, number, start, top, "main");
    }
    assert_eq!(edited_files(&sandbox), [json!(["src/cart.rs", 6])]);
    let usage = sandbox.json(&["usage", "--by", "project"]);
    assert_eq!(usage["rows"].as_array().unwrap().len(), 1, "{usage}");
}

#[test]
fn a_remote_holds_in_another_spelling_of_its_folder_and_not_in_another_folder() {
    let git = json!({"repository_url": "https://git.example/acme/store.git"});
    for (start, later, project) in [
        ("/mnt/d/Code/Shop", "/mnt/d/code/shop/web", "store"),
        (r"D:\Shop", r"D:\Shop2", "Shop2"),
        (r"D:\Shop", r"E:\Shop", "Shop"),
        ("/gone/Shop", "/gone/shop", "shop"),
    ] {
        let mut codex = Codex::with(1, json!({"cwd": start, "git": git}));
        codex.cwd = later.into();
        let events = read(codex.prompt("Go"));
        assert_eq!(fields(&events, "prompt", "project"), [project], "{later}");
    }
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
