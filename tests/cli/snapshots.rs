//! The tables of the sample home, as a person reads them.
//!
//! After a change, run the tests with `INSTA_UPDATE=always` and read the difference.

use std::path::Path;

use crate::support::*;

/// The sample home's days, so that no answer depends on today's date.
const PERIOD: [&str; 4] = ["--since", "2026-01-01", "--until", "2026-12-31"];

pub fn sample_home() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut backfill = sandbox.command(&["backfill"]);
    backfill.env(
        "HOME",
        Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/home"),
    );
    assert!(backfill.output().unwrap().status.success());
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
        let printed = sandbox.run(&[question, &PERIOD].concat()).stdout;
        insta::assert_snapshot!(
            question.join(" ").replace(" --", " ").replace(' ', "_"),
            printed
        );
    }
}
