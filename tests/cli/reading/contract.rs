//! What holds for every agent in the registry.

use std::fmt::Write;
use std::path::Path;

use argos::agents::{Emitter, FileInfo, InMemory};
use argos::config::Config;
use argos::event::{Batch, Body};
use argos::os::Home;
use argos::privacy::Rules;
use argos::source::{LineBuffer, Saved};
use serde_json::{Value, json};

use super::fixture::Fixture;
use crate::support::*;

const IN_EVERY_TEXT: &str = "lighthouse";

fn is_lines(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "jsonl")
}

fn assert_totals(fixture: &Fixture, events: &[Value]) {
    for (field, expected) in fixture.totals.as_object().unwrap() {
        let counts = fields(events, "usage", field);
        let sum: i64 = counts.iter().map(|count| count.as_i64().unwrap()).sum();
        assert_eq!(json!(sum), *expected, "{field}");
    }
}

/// Runs the parser alone. `records` says what it is given for each record, and after each of those
/// it is saved and restored if `on_state` gives a state back.
fn parse(
    fixture: &Fixture,
    records: impl Fn(&[u8]) -> Vec<Vec<u8>>,
    on_state: impl Fn(String) -> Option<String>,
) -> Batch {
    let sandbox = Sandbox::new();
    let paths = fixture.write(&sandbox);
    let home = Home {
        user: sandbox.path(""),
        argos: sandbox.path(".argos"),
    };
    let files = paths
        .iter()
        .map(|path| (path.clone(), std::fs::read(path).unwrap()));
    let surroundings = InMemory(files.collect());
    let rules = Rules::new(&home, &Config::default()).unwrap();
    let mut out = Emitter::new(&rules, &surroundings);
    let agent = fixture.agent;
    let roots = agent.roots(&home, &[]);
    for path in paths {
        if !roots.iter().any(|root| (root.is_transcript)(&path)) {
            continue;
        }
        let mut buffer = LineBuffer::default();
        let mut source = agent.open(&path, Saved::Nothing, &mut buffer).unwrap();
        let file = FileInfo {
            path,
            ..FileInfo::default()
        };
        let mut parser = agent.parser(file.clone(), None).unwrap();
        out.begin_source();
        parser.restart();
        while let Some(record) = source.next_record().unwrap() {
            for bytes in records(record.bytes) {
                parser.record(&bytes, &mut out);
                if let Some(state) = on_state(parser.save()) {
                    parser = agent.parser(file.clone(), Some(&state)).unwrap();
                }
            }
        }
        parser.reach_end(&mut out);
    }
    std::mem::take(out.batch())
}

fn as_it_is(record: &[u8]) -> Vec<Vec<u8>> {
    vec![record.to_vec()]
}

/// Each event with its text, and with the facts that its JSON leaves out.
fn listing(batch: &Batch) -> String {
    let mut listing = String::new();
    for event in &batch.events {
        let mut body = event.body.clone();
        if let Ok(text) = serde_json::from_slice(event.text.of(&batch.text)) {
            body.set_text(text);
        }
        writeln!(listing, "{} {} {:?}", event.id, event.time, event.scope).unwrap();
        writeln!(listing, "  {}\n  {}", json!(event.context), json!(body)).unwrap();
        let facts = match body {
            Body::Usage(usage) => format!(
                "{:?}, {:?}, revision {}",
                usage.provider, usage.recorded, usage.revision
            ),
            Body::ToolCall(call) if call.runs_script => "runs a script".into(),
            Body::ToolResult(result) if result.is_still_running => "is still running".into(),
            Body::Skill(skill) if skill.is_slash_command => "is a slash command".into(),
            _ => continue,
        };
        writeln!(listing, "  {facts}").unwrap();
    }
    for opening in &batch.openings {
        writeln!(
            listing,
            "{} opens at {}",
            opening.session_id, opening.first_line
        )
        .unwrap();
    }
    listing
}

#[test]
fn the_events_are_as_in_the_snapshot() {
    for fixture in Fixture::all() {
        let batch = parse(&fixture, as_it_is, |_| None);
        insta::assert_snapshot!(fixture.agent.name().to_string(), listing(&batch));
    }
}

#[test]
fn a_parser_resumes_after_every_record_from_a_state_without_text() {
    let without_text = |state: String| {
        assert!(!state.contains(IN_EVERY_TEXT), "{state}");
        Some(state)
    };
    for fixture in Fixture::all() {
        let resumed = parse(&fixture, as_it_is, without_text);
        assert_eq!(
            listing(&resumed),
            listing(&parse(&fixture, as_it_is, |_| None))
        );
    }
}

#[test]
fn garbage_never_panics() {
    let spoiled = |record: &[u8]| {
        let mut random = fastrand::Rng::with_seed(record.len() as u64);
        let mut records = vec![
            Vec::new(),
            b"\xff\0".to_vec(),
            b"{}".to_vec(),
            vec![b'['; 10_000],
        ];
        for _ in 0..50 {
            let at = random.usize(..record.len());
            records.push(record[..at].to_vec());
            records.push_mut(record.to_vec())[at] =
                random.choice(*b"\"\\{}[]:,-09e\xff\0").unwrap();
        }
        records
    };
    for fixture in Fixture::all() {
        parse(&fixture, spoiled, Some);
    }
}

#[test]
fn totals_are_exact_and_a_reread_adds_nothing() {
    for fixture in Fixture::all() {
        let sandbox = fixture.sandbox();
        let events = sandbox.events();
        assert_totals(&fixture, &events);
        for kind in ["session", "prompt", "reply", "tool_call", "tool_result"] {
            assert!(!of_kind(&events, kind).is_empty(), "no {kind}");
        }
        let ids: std::collections::HashSet<_> = events.iter().map(|event| &event["id"]).collect();
        assert_eq!(ids.len(), events.len());
        fixture.write(&sandbox);
        assert_eq!(sandbox.events(), events);
        // Other globs make argos read everything again.
        sandbox.configure("exclude = [\"/elsewhere\"]\n");
        assert_eq!(sandbox.events(), events);
    }
}

#[test]
fn reading_line_by_line_equals_one_pass() {
    for fixture in Fixture::all() {
        let sandbox = fixture
            .edited(|path, text| {
                if is_lines(path) {
                    String::new()
                } else {
                    text.into()
                }
            })
            .sandbox();
        // A file nearer to the top describes those below it, so it is written last.
        let mut growing: Vec<_> = fixture
            .files
            .iter()
            .filter(|(path, _)| is_lines(path))
            .collect();
        growing.sort_by_key(|(path, _)| std::cmp::Reverse(path.components().count()));
        for (path, text) in growing {
            for line in text.split_inclusive('\n') {
                sandbox.append(path, line);
                sandbox.run(&["backfill"]);
            }
        }
        let events = sandbox.events();
        assert_totals(&fixture, &events);
        assert_eq!(but_usage(&events), but_usage(&fixture.sandbox().events()));
    }
}

/// Requests are left out, since one that is read live may come in parts.
fn but_usage(events: &[Value]) -> std::collections::BTreeMap<String, Value> {
    let others = events.iter().filter(|event| event["kind"] != "usage");
    essence(&others.cloned().collect::<Vec<_>>())
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    for fixture in Fixture::all() {
        let from_windows = fixture.edited(|path, text| {
            if is_lines(path)
                || path
                    .extension()
                    .is_some_and(|extension| extension == "json")
            {
                format!("\u{feff}{}", text.replace('\n', "\r\n"))
            } else {
                text.into()
            }
        });
        assert_eq!(
            essence(&from_windows.sandbox().events()),
            essence(&fixture.sandbox().events())
        );
    }
}

#[test]
fn a_secret_is_stored_nowhere() {
    let token = format!("ghp_{}", "x7Kq2Zw9Lm4T".repeat(3));
    for fixture in Fixture::all() {
        let sandbox = fixture
            .edited(|_, text| text.replace("SECRET", &token))
            .sandbox();
        assert!(json!(sandbox.events()).to_string().contains("[masked:"));
        assert!(!sandbox.stores(&token));
    }
}

#[test]
fn an_excluded_folder_is_stored_nowhere_until_it_is_let_in() {
    for fixture in Fixture::all() {
        let sandbox = fixture.sandbox();
        sandbox.configure("exclude = [\"/work/dev\"]\n");
        assert_eq!(sandbox.events(), [] as [Value; 0]);
        assert!(!sandbox.stores(IN_EVERY_TEXT));
        assert!(!sandbox.stores("dev/shop"));
        sandbox.configure("");
        assert_totals(&fixture, &sandbox.events());
    }
}

#[test]
fn without_content_the_figures_stay_and_no_text() {
    for fixture in Fixture::all() {
        let sandbox = fixture.sandbox();
        sandbox.configure("[store]\ncontent = \"none\"\n");
        assert_totals(&fixture, &sandbox.events());
        assert!(!sandbox.stores(IN_EVERY_TEXT));
    }
}

#[test]
fn forgetting_leaves_neither_text_nor_path() {
    for fixture in Fixture::all() {
        // A damaged line makes the store note its file's path.
        let damaged = fixture.edited(|path, text| {
            if is_lines(path) {
                format!("{text}{{damaged\n")
            } else {
                text.into()
            }
        });
        let sandbox = damaged.sandbox();
        sandbox.run(&["forget", "--yes", "--project", "shop"]);
        assert_eq!(sandbox.events(), [] as [Value; 0]);
        for private in [IN_EVERY_TEXT, "dev/shop", "dev-shop"] {
            assert!(!sandbox.stores(private), "{private}");
        }
    }
}

#[test]
fn roots_takes_the_agent_and_refuses_another_name() {
    for fixture in Fixture::all() {
        let sandbox = Sandbox::new();
        let roots = format!("[roots]\n{} = [\"/nowhere\"]\n", fixture.agent.name());
        sandbox.configure(&roots);
        sandbox.run(&["backfill"]);
        sandbox.configure(&format!("{roots}nobody = []\n"));
        let refusal = sandbox.try_run(&["backfill"]).stderr;
        assert!(
            refusal.contains("line 3: unknown agent `nobody`"),
            "{refusal}"
        );
    }
}
