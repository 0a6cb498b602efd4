//! `argos blame`: the turn beside each line, and nothing where that would be a guess.

use serde_json::json;

use crate::support::{Claude, Codex, Sandbox, Tokens};

const SUM: &str = "let subtotal = items.iter().map(price_of).sum();";
const TAX: &str = "let tax = subtotal * rate_for(customer.country);";
const FEE: &str = "let shipping = carrier.quote(parcel.weight());";
const LOG: &str = "tracing::info!(order.id, \"the order is priced\");";
const BY_HAND: &str = "let discount = coupons.best_for(customer);";

fn text(lines: &[&str]) -> String {
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

/// A checkout of `shop`. The sessions ran in another one, on another machine.
fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("shop/.git/HEAD", "ref: refs/heads/main\n");
    sandbox
}

fn create(claude: &mut Claude, path: &str, lines: &[&str]) {
    let input = json!({"file_path": format!("{}/{path}", claude.cwd), "content": text(lines)});
    claude
        .prompt("Write it")
        .tool("Write", input, "File created successfully", false);
}

fn edit(claude: &mut Claude, path: &str, old: &[&str], new: &[&str]) {
    let path = format!("{}/{path}", claude.cwd);
    let input = json!({"file_path": path, "old_string": text(old), "new_string": text(new)});
    claude
        .prompt("Change it")
        .tool("Edit", input, "Updated", false);
}

fn later(number: u32) -> Claude {
    let mut claude = Claude::new(number);
    claude.time_ms += i64::from(number) * 3_600_000;
    claude
}

/// Puts the lines in a file of the checkout, and gives `SESSION#TURN` or `-` for each.
fn blame(sandbox: &Sandbox, path: &str, lines: &[&str], options: &[&str]) -> String {
    let file = sandbox.write(format!("shop/{path}"), text(lines));
    let report = sandbox.json(&[&["blame", file.to_str().unwrap()], options].concat());
    let mut origins = Vec::new();
    for row in report["rows"].as_array().unwrap() {
        origins.push(match row.get("session_id").unwrap().as_str() {
            Some(id) => format!("{}#{}", id[..8].trim_start_matches('0'), row["turn_number"]),
            None => "-".into(),
        });
    }
    origins.join(" ")
}

#[test]
fn a_line_keeps_its_writer_when_it_is_moved_or_indented() {
    let sandbox = shop();
    let mut claude = Claude::new(1);
    create(&mut claude, "cart.rs", &["{", SUM, "", TAX, "}"]);
    edit(&mut claude, "cart.rs", &["}"], &["}", FEE]);
    sandbox.save(&mut claude);
    let indented = format!("\t\t{SUM}\r");
    let lines = [FEE, BY_HAND, "x += 1;", "{", &indented, "", TAX, "}", "}"];
    assert_eq!(
        blame(&sandbox, "cart.rs", &lines, &[]),
        "1#2 - - 1#1 1#1 1#1 1#1 1#1 -"
    );
}

#[test]
fn an_edit_gets_no_line_that_it_only_repeated_or_failed_to_write() {
    let sandbox = shop();
    let mut claude = Claude::new(1);
    let indented = format!("    {BY_HAND}");
    let old = ["old();", BY_HAND, "older();"];
    edit(&mut claude, "cart.rs", &old, &[SUM, &indented, TAX]);
    let input = json!({"file_path": "cart.rs", "old_string": "a", "new_string": FEE});
    claude.tool("Edit", input, "String not found", true);
    sandbox.save(&mut claude);
    let lines = [SUM, BY_HAND, TAX, FEE];
    assert_eq!(blame(&sandbox, "cart.rs", &lines, &[]), "1#1 - 1#1 -");
}

#[test]
fn a_line_that_was_removed_belongs_to_whoever_wrote_it_again() {
    let sandbox = shop();
    let mut claude = Claude::new(1);
    create(&mut claude, "cart.rs", &[SUM, TAX, FEE]);
    edit(&mut claude, "cart.rs", &[TAX], &[LOG]);
    edit(&mut claude, "cart.rs", &[LOG], &[TAX]);
    sandbox.save(&mut claude);
    let lines = [SUM, TAX, FEE, BY_HAND, LOG];
    assert_eq!(blame(&sandbox, "cart.rs", &lines, &[]), "1#1 1#3 1#1 - -");
}

#[test]
fn a_short_line_stands_alone_only_as_all_of_a_new_file() {
    let sandbox = shop();
    let mut claude = Claude::new(1);
    create(&mut claude, "vars.py", &["x = 1"]);
    edit(&mut claude, "vars.py", &["pass"], &["y = 2"]);
    sandbox.save(&mut claude);
    let lines = ["x = 1", BY_HAND, "y = 2"];
    assert_eq!(blame(&sandbox, "vars.py", &lines, &[]), "1#1 - -");
}

#[test]
fn twins_are_told_apart_by_their_neighbours_or_not_at_all() {
    let sandbox = shop();
    let mut claude = Claude::new(1);
    edit(&mut claude, "cart.rs", &[SUM], &[SUM, LOG]);
    edit(&mut claude, "cart.rs", &["todo!()"], &[FEE]);
    sandbox.save(&mut claude);
    let lines = [LOG, SUM, LOG, FEE, TAX, FEE];
    assert_eq!(blame(&sandbox, "cart.rs", &lines, &[]), "- - 1#1 - - -");
}

#[test]
fn writing_a_whole_file_takes_over_no_line_that_was_there() {
    let sandbox = shop();
    let mut claude = Claude::new(1);
    create(&mut claude, "cart.rs", &[SUM, TAX]);
    claude.prompt("Add shipping");
    for (path, lines) in [
        ("cart.rs", [SUM, TAX, FEE]),
        ("old.rs", [BY_HAND, LOG, FEE]),
    ] {
        let input = json!({"file_path": path, "content": text(&lines)});
        let call = claude.call("Write", input, Tokens::default());
        let detail = json!({"structuredPatch": [{"lines": [format!("+{FEE}")]}]});
        claude.result(&call, "Updated", false, detail);
    }
    sandbox.save(&mut claude);
    let lines = [SUM, TAX, FEE];
    assert_eq!(blame(&sandbox, "cart.rs", &lines, &[]), "1#1 1#1 1#2");
    let lines = [BY_HAND, LOG, FEE];
    assert_eq!(blame(&sandbox, "old.rs", &lines, &[]), "- - -");

    // The blank line is one of the two that were added, so one of the others is a person's.
    let lines = [SUM, TAX, FEE, BY_HAND, "", LOG];
    let input = json!({"file_path": "cart.rs", "content": text(&lines)});
    let call = claude.prompt("Log").call("Write", input, Tokens::default());
    let detail = json!({"structuredPatch": [{"lines": ["+", format!("+{LOG}")]}]});
    sandbox.save(claude.result(&call, "Updated", false, detail));
    assert_eq!(blame(&sandbox, "cart.rs", &lines, &[]), "1#1 1#1 1#2 - - -");
}

#[test]
fn a_patch_gives_each_file_its_own_lines_and_a_move_keeps_them() {
    let sandbox = shop();
    let mut codex = Codex::with(7, json!({"cwd": "/work/dev/shop"}));
    let patches = [
        (
            format!("*** Add File: a.rs\n+{SUM}\n*** Add File: src/a.rs\n+{TAX}"),
            "A a.rs\nA src/a.rs",
        ),
        (
            format!("*** Update File: src/a.rs\n*** Move to: b.rs\n@@\n {TAX}\n+{FEE}"),
            "M b.rs",
        ),
    ];
    for (patch, listed) in patches {
        codex.prompt("Patch it");
        let input = format!("*** Begin Patch\n{patch}\n*** End Patch\n");
        let call = codex.call("apply_patch", json!({"input": input}));
        let output = format!("Success. Updated the following files:\n{listed}\n");
        codex
            .output(&call, &output)
            .reply("Done", Tokens::default());
    }
    sandbox.save(&mut codex);
    let lines = [SUM, TAX, FEE];
    assert_eq!(blame(&sandbox, "a.rs", &lines, &[]), "7#1 - -");
    assert_eq!(blame(&sandbox, "b.rs", &lines, &[]), "- 7#1 7#2");
}

#[test]
fn a_renamed_file_is_found_by_its_text_but_a_copy_is_not() {
    let sandbox = shop();
    let mut claude = Claude::new(1);
    create(&mut claude, "src/cart.rs", &[SUM, TAX, FEE, LOG]);
    sandbox.save(&mut claude);
    let lines = [SUM, TAX, FEE, BY_HAND];
    assert_eq!(blame(&sandbox, "lib/sum.rs", &lines, &[]), "1#1 1#1 1#1 -");
    assert_eq!(blame(&sandbox, "alike.rs", &[SUM, TAX], &[]), "- -");
    let mut earlier = Claude::new(2);
    earlier.time_ms -= 3_600_000;
    edit(&mut earlier, "model.rs", &["todo!()"], &[BY_HAND]);
    sandbox.save(&mut earlier);
    assert_eq!(blame(&sandbox, "model.rs", &lines, &[]), "- - - 2#1");
    sandbox.write("shop/src/cart.rs", "still here");
    assert_eq!(blame(&sandbox, "lib/sum.rs", &lines, &[]), "- - - -");
}

#[test]
fn worktrees_and_clones_count_but_other_projects_do_not() {
    let sandbox = shop();
    let mut worktree = Claude::new(1);
    worktree.cwd = "/elsewhere/shop/.worktrees/tax".into();
    create(&mut worktree, "src/tax.rs", &[TAX]);
    sandbox.save(&mut worktree);
    assert_eq!(blame(&sandbox, "src/tax.rs", &[TAX], &[]), "1#1");

    let lines = [SUM, FEE, LOG];
    let mut other = later(2);
    other.cwd = "/elsewhere/second".into();
    create(&mut other, "src/cart.rs", &lines);
    sandbox.save(&mut other);
    assert_eq!(blame(&sandbox, "src/cart.rs", &lines, &[]), "- - -");
    let named = ["--project", "second"];
    assert_eq!(
        blame(&sandbox, "src/cart.rs", &lines, &named),
        "2#1 2#1 2#1"
    );

    for path in ["src/pay.rs", "src/ship.rs"] {
        sandbox.write(format!("shop/{path}"), "");
        edit(&mut other, path, &["a"], &["b"]);
    }
    sandbox.save(&mut other);
    assert_eq!(blame(&sandbox, "src/cart.rs", &lines, &[]), "2#1 2#1 2#1");
}

#[test]
fn a_filter_hides_a_writer_and_hands_its_lines_to_nobody() {
    let sandbox = shop();
    let mut first = Claude::new(1);
    create(&mut first, "cart.rs", &[SUM]);
    let mut second = later(2);
    create(&mut second, "cart.rs", &[SUM, TAX]);
    sandbox.save(&mut first);
    sandbox.save(&mut second);
    let only = ["--session", "00000002"];
    assert_eq!(blame(&sandbox, "cart.rs", &[SUM, TAX], &only), "- 2#1");
    sandbox.configure("exclude = [\"/work/dev/shop\"]");
    assert_eq!(blame(&sandbox, "cart.rs", &[SUM, TAX], &[]), "- -");
}

#[test]
fn a_range_is_printed_for_people_and_as_csv() {
    let sandbox = shop();
    let mut claude = Claude::new(1);
    create(&mut claude, "cart.rs", &[SUM, TAX]);
    sandbox.save(&mut claude);
    let file = sandbox.write("shop/cart.rs", text(&[SUM, TAX, "  =ring\u{7}"]));
    let range = format!("{}:2-9", file.display());
    let table = sandbox.run(&["blame", &range]).stdout;
    let lines: Vec<_> = table.lines().collect();
    assert!(lines[0].starts_with("00000001#1  Write it"), "{table}");
    assert!(lines[0].ends_with(&format!(" 2  {TAX}")), "{table}");
    assert_eq!(lines[1].trim_start(), "3    =ring\u{fffd}");
    assert!(table.contains("1 of 2 lines"), "{table}");
    let csv = sandbox.run(&["blame", &range, "--csv"]).stdout;
    assert!(csv.starts_with("line,session_id,turn_number,"), "{csv}");
    assert!(csv.ends_with("\n3,,,,,,,'  =ring\u{fffd}\n"), "{csv}");
}

#[test]
fn bad_input_gets_a_clear_answer() {
    let sandbox = shop();
    sandbox.write("shop/cart.rs", text(&[SUM, TAX]));
    sandbox.write("shop/logo.png", b"\x89PNG\0\0");
    sandbox.write("notes.txt", "mine");
    for (argument, answer) in [
        ("shop/none.rs:3", "cannot open"),
        ("shop", "is a folder"),
        ("shop/logo.png", "is a binary file"),
        ("notes.txt", "is in no git repository"),
        ("shop/cart.rs:0", "Lines count from 1"),
        ("shop/cart.rs:x", "is no line or range"),
        ("shop/cart.rs:2-1", "ends before it begins"),
        ("shop/cart.rs:3", "has no line 3"),
    ] {
        let ran = sandbox.try_run(&["blame", sandbox.path(argument).to_str().unwrap()]);
        assert_eq!(ran.code, Some(1), "{argument}");
        assert!(ran.stderr.contains(answer), "{argument}: {}", ran.stderr);
    }
}
