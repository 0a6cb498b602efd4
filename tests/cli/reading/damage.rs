//! Files that are untidy, damaged, or from a newer agent.

use serde_json::{Value, json};

use crate::support::*;

fn read_changed(
    transcript: &mut impl Transcript,
    change: impl Fn(String) -> Vec<u8>,
) -> (Vec<Value>, String) {
    let sandbox = Sandbox::new();
    sandbox.write(transcript.path(), change(transcript.take()));
    let said = sandbox.run(&["backfill"]).stderr;
    (sandbox.stored_events(), said)
}

/// Holds both agents' events equal to those of the clean file, and returns what was said.
#[track_caller]
fn same_as_clean(change: impl Fn(String) -> Vec<u8>) -> String {
    fn check(
        mut transcript: impl Transcript + Clone,
        change: impl Fn(String) -> Vec<u8>,
    ) -> String {
        transcript.turn("장바구니 \"고치기\" 🚀", "a/b\\c\n");
        let (clean, _) = read_changed(&mut transcript.clone(), String::into_bytes);
        let (events, said) = read_changed(&mut transcript, change);
        assert_eq!(events, clean);
        said
    }
    check(Claude::new(1), &change) + &check(Codex::new(1), &change)
}

fn reversed(value: Value) -> Value {
    match value {
        Value::Object(entries) => entries
            .into_iter()
            .rev()
            .map(|(key, value)| (key, reversed(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(reversed).collect(),
        other => other,
    }
}

#[test]
fn files_as_people_save_them_read_as_clean_ones() {
    let ascii = |c: char| {
        if c.is_ascii() {
            c.to_string()
        } else {
            c.encode_utf16(&mut [0; 2])
                .iter()
                .map(|unit| format!("\\u{unit:04x}"))
                .collect()
        }
    };
    let spaced = |line: Value| format!("{:#}", reversed(line)).replace('\n', " ") + "\n";
    let changes: [&dyn Fn(String) -> String; 8] = [
        &|text| format!("\u{feff}{text}"),
        &|text| text.replace('\n', "\r\n"),
        &|text| text.replace('\n', "\n\n  \n"),
        &|text| text.replace('\n', "\r"),
        &|text| text.trim_end().into(),
        &|text| {
            regex::Regex::new(r#"(tokens":)(\d+)"#)
                .unwrap()
                .replace_all(&text, "$1\"$2\"")
                .into()
        },
        &|text| {
            text.chars()
                .map(ascii)
                .collect::<String>()
                .replace('/', "\\/")
        },
        &|text| ndjson(&text).into_iter().map(spaced).collect(),
    ];
    for change in changes {
        assert!(!same_as_clean(|text| change(text).into_bytes()).contains("skipped"));
    }
}

#[test]
fn records_that_share_a_line_are_all_read() {
    assert!(
        !same_as_clean(|text| (text.replace('\n', "") + "\n").into_bytes()).contains("skipped")
    );
}

#[test]
fn damage_is_counted_and_the_records_beside_it_are_read() {
    for damage in [
        &b"\0\0\0\0"[..],
        b"{\"type\":\"user\",\"message\":{\"content\":\"cut sh",
        b"\xff\xfe not JSON\n",
    ] {
        let said = same_as_clean(|text| {
            let (head, rest) = text.split_once('\n').unwrap();
            [head.as_bytes(), b"\n", damage, rest.as_bytes()].concat()
        });
        assert_eq!(said.matches("skipped 1 damaged line").count(), 2, "{said}");
    }
}

#[test]
fn a_lone_surrogate_costs_one_character() {
    let (events, _) = read_changed(Claude::new(1).prompt("cut HERE!"), |text| {
        text.replace("HERE", "\\ud83d").into()
    });
    assert_eq!(fields(&events, "prompt", "text"), ["cut \u{fffd}!"]);
}

#[test]
fn an_unknown_record_or_a_field_of_a_new_type_stops_nothing() {
    let mut claude = Claude::new(1);
    claude
        .line(json!({"type": "hologram", "usage": {"output_tokens": 5}}))
        .line(json!({"type": "user", "isMeta": "no", "origin": 7, "message": {"content": "Hi"}}));
    let (events, said) = read_changed(&mut claude, String::into_bytes);
    assert_eq!(fields(&events, "prompt", "text"), ["Hi"]);
    assert!(
        said.contains("skipped 1 record of an unknown kind"),
        "{said}"
    );
}

#[test]
fn absurd_nesting_is_read_past() {
    let deep = "[".repeat(200_000) + &"]".repeat(200_000);
    let mut claude = Claude::new(1);
    claude
        .prompt("Go")
        .tool("Bash", json!({"deep": "HERE"}), "ok", false);
    let (events, _) = read_changed(&mut claude, |text| {
        ("{\"a\":".repeat(200_000) + "\n" + &text.replace("\"HERE\"", &deep)).into()
    });
    assert_eq!(
        (total(&events), fields(&events, "tool_result", "output")),
        (claude.total(), vec![json!("ok")])
    );
}

#[test]
fn a_result_over_the_line_limit_keeps_its_outcome_and_its_ends() {
    let mut claude = Claude::new(1);
    claude
        .prompt("Go")
        .tool("Bash", json!({}), "Exit code 7\nHERE the end", true)
        .prompt("Next");
    let (events, said) = read_changed(&mut claude, |text| {
        text.replace("HERE", &"a \\\"line\\\"\\n".repeat(500_000))
            .into()
    });
    let result = of_kind(&events, "tool_result")[0];
    assert_eq!(
        json!([result["failed"], result["exit_code"]]),
        json!([true, 7])
    );
    assert!(result["output"].as_str().unwrap().ends_with("the end"));
    assert_eq!(fields(&events, "prompt", "text"), ["Go", "Next"]);
    assert!(said.contains("1 oversized line"), "{said}");
}
