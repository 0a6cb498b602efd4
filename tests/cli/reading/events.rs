//! `argos events`, and the files in the repository that describe it.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::*;

#[test]
fn filters_narrow_the_events() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let mut codex = Codex::new(2);
    claude.turn("Early", "ok");
    claude.time_ms += 86_400_000;
    claude.turn("Late", "ok");
    codex.turn("Other", "ok");
    sandbox.save(&mut claude);
    sandbox.save(&mut codex);
    let prompts = |filter: &[&str]| {
        let events = ndjson(
            &sandbox
                .run(&[&["events", "--kind", "prompt"], filter].concat())
                .stdout,
        );
        events
            .iter()
            .map(|event| event["text"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(prompts(&["--agent", "codex"]), ["Other"]);
    assert_eq!(prompts(&["--session", "00000001"]), ["Early", "Late"]);
    assert_eq!(prompts(&["--since", "2026-12-02"]), ["Late"]);
    assert_eq!(
        prompts(&["--until", "20261201", "--agent", "claude"]),
        ["Early"]
    );
    let seqs: Vec<_> = sandbox
        .events()
        .iter()
        .map(|event| event["seq"].as_u64().unwrap())
        .collect();
    assert_eq!(seqs, (1..=seqs.len() as u64).collect::<Vec<_>>());
}

#[test]
fn follow_prints_new_events_with_no_watcher_running() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let mut command = sandbox.command(&["events", "--follow", "--kind", "prompt"]);
    command.stdout(Stdio::piped());
    let mut following = sandbox.start(command);
    let mut lines = BufReader::new(following.child.stdout.take().unwrap()).lines();
    for prompt in ["One", "Two", "Three"] {
        sandbox.save(claude.prompt(prompt));
        assert_eq!(ndjson(&lines.next().unwrap().unwrap())[0]["text"], prompt);
    }
}

#[test]
fn the_published_schema_is_that_of_the_types() {
    let published = include_str!("../../../docs/event.schema.json");
    assert!(
        Sandbox::new().run(&["events", "--schema"]).stdout == published,
        "run: argos events --schema > docs/event.schema.json"
    );
}

#[test]
fn the_example_settings_work_as_they_are_and_with_every_line_switched_on() {
    let sandbox = Sandbox::new();
    let example = include_str!("../../../config.example.toml");
    let switched_on = example.lines().map(|line| {
        line.strip_prefix('#')
            .filter(|rest| !rest.starts_with(' '))
            .unwrap_or(line)
    });
    for settings in [
        example.to_owned(),
        format!("\u{feff}{}", switched_on.collect::<Vec<_>>().join("\r\n")),
    ] {
        sandbox.configure(&settings);
        sandbox.run(&["events"]);
    }
}
