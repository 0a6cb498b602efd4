//! The tables of the sample home, as a person reads them.
//!
//! After a change, run the tests with `INSTA_UPDATE=always` and read the difference.

use std::path::Path;

use crate::support::*;

/// The sample home, a year earlier: a recent time is written otherwise than an old one.
pub fn sample_home() -> Sandbox {
    let sandbox = Sandbox::new();
    let home = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/home");
    for file in walkdir::WalkDir::new(&home) {
        let path = file.unwrap().into_path();
        if path.is_file() {
            let text = std::fs::read_to_string(&path).unwrap();
            sandbox.write(
                path.strip_prefix(&home).unwrap(),
                text.replace("2026-12-", "2025-12-"),
            );
        }
    }
    sandbox
}

#[test]
fn tables() {
    let sandbox = sample_home();
    let questions: [&[&str]; 7] = [
        &["usage"],
        &["usage", "--by", "model"],
        &["usage", "--by", "turn"],
        &["sessions"],
        &["tools"],
        &["files"],
        &["search", "cart"],
    ];
    for question in questions {
        let printed = sandbox.run(question).stdout;
        insta::assert_snapshot!(
            question.join(" ").replace(" --", " ").replace(' ', "_"),
            printed
        );
    }
}
