//! `argos --help`.

use crate::support::*;

#[test]
fn every_command_is_listed_once_under_a_purpose() {
    let sandbox = Sandbox::new();
    // The man page lists the commands by itself, as `argos\-usage(1)`.
    let page = sandbox.run(&["man"]).stdout.replace(r"\-", "-");
    let names: Vec<_> = page
        .lines()
        .filter_map(|line| line.strip_prefix("argos-")?.strip_suffix("(1)"))
        .filter(|&name| name != "help")
        .collect();
    assert!(names.contains(&"usage"), "{page}");
    let help = sandbox.run(&["--help"]).stdout;
    assert!(help.contains("\nFind past work:\n  search "), "{help}");
    for name in names {
        let count = help.matches(&format!("\n  {name} ")).count();
        assert_eq!(count, 1, "list `{name}` once in src/cli/help.rs");
    }
}
