//! `argos recap`.

use serde_json::json;

use crate::support::*;

#[test]
fn it_tells_by_project_what_was_done_and_what_is_left() {
    let sandbox = Sandbox::new();
    let edit = |path: &str| json!({"file_path": path, "old_string": "a", "new_string": "b"});
    let ship = json!({"command": "git commit -am Cart && gh pr create"});
    let shipped = "[feat/cart 1111aaa] Add <b>the</b> cart\nhttps://github.com/acme/shop/pull/7";
    let mut claude = Claude::new(1);
    claude
        .prompt("Build ![the](http://127.0.0.1/x) cart")
        .tool("Edit", edit("/work/dev/shop/cart.rs"), "ok", false)
        .tool("Bash", ship, shipped, false)
        .prompt("Now the tax")
        .tool("Edit", edit("/work/dev/shop/tax.rs"), "ok", false)
        .tool("Edit", edit("/tmp/plan.md"), "ok", false)
        .prompt("[Request interrupted by user]");
    let mut codex = Codex::new(2);
    codex.turn("Explain the invoices", "ok");
    sandbox.save(&mut claude);
    sandbox.save(&mut codex);

    let period = ["recap", "--since", "2026-12-01", "--until", "2026-12-02"];
    insta::assert_snapshot!(sandbox.run(&period).stdout);
    assert_eq!(
        sandbox.json(&period)["totals"],
        sandbox.json(&["usage"])["totals"]
    );
}
