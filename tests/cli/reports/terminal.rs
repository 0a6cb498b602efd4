//! What every report owes a terminal, a pipe and a spreadsheet.

use std::collections::HashMap;
use std::process::Stdio;

use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::support::{Claude, Codex, Ran, Sandbox, Tokens, Transcript};

const HOSTILE: &str = "=cmd|x \x1b]0;owned\x07\x1b[2J\u{9b}31m\u{202e}\rover 장바구니 합계를 아주 길게 설명하는 문장입니다 장바구니 합계를 아주 길게 설명하는 문장";
const REPORTS: &[&[&str]] = &[
    &["usage"],
    &["usage", "--by", "turn"],
    &["usage", "--by", "project,branch,model"],
    &["usage", "--by", "block"],
    &["sessions"],
    &["show", "last"],
    &["tools"],
    &["files"],
    &["files", "src"],
    &["search", "over"],
    &["limits"],
];

fn hostile() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let mut codex = Codex::new(2);
    codex.rate_limits =
        json!({"limit_id": HOSTILE, "primary": {"used_percent": 5.0, "window_minutes": 300}});
    codex.turn("go", "");
    sandbox.save(&mut codex);
    (claude.cwd, claude.branch, claude.time_ms) =
        (format!("/work/{HOSTILE}"), HOSTILE.into(), codex.time_ms);
    claude
        .prompt(HOSTILE)
        .tool("Bash", json!({"command": HOSTILE}), HOSTILE, true)
        .tool(HOSTILE, json!({}), HOSTILE, false);
    claude.tool(
        "Write",
        json!({"file_path": format!("src/{HOSTILE}"), "content": HOSTILE}),
        "ok",
        false,
    );
    sandbox.save(claude.reply(
        HOSTILE,
        Tokens::new(123_456_789, 9_876_543_210, 555_555_555, 77_777_777),
    ));
    sandbox
}

#[test]
fn tables_fit_their_width_with_wide_characters() {
    let sandbox = hostile();
    for (report, columns) in REPORTS
        .iter()
        .flat_map(|report| [(report, None), (report, Some(60)), (report, Some(140))])
    {
        let ran = Ran::from(
            sandbox
                .command(report)
                .envs(columns.map(|columns: usize| ("COLUMNS", columns.to_string())))
                .output()
                .unwrap(),
        );
        // A command to be copied is never cut.
        let widest = ran
            .stdout
            .lines()
            .filter(|line| !line.contains("--resume"))
            .map(str::width)
            .max();
        assert!(
            widest.is_some_and(|widest| widest <= columns.unwrap_or(80)),
            "{report:?} at {columns:?}:\n{}",
            ran.stdout
        );
    }
}

#[test]
fn nothing_from_a_transcript_is_obeyed() {
    let sandbox = hostile();
    let more: &[&[&str]] = &[
        &["show", "last", "--full"],
        &["show", "last", "--format", "markdown"],
        &[],
    ];
    let forms = REPORTS
        .iter()
        .flat_map(|report| [&[][..], &["--json"], &["--csv"]].map(|form| [report, form].concat()));
    for arguments in forms.chain(more.iter().map(|arguments| arguments.to_vec())) {
        let mut text = Ran::from(
            sandbox
                .command(&arguments)
                .env("CLICOLOR_FORCE", "1")
                .output()
                .unwrap(),
        )
        .stdout;
        for own in ["0", "1", "2", "31", "32", "33", "36"] {
            text = text.replace(&format!("\x1b[{own}m"), "");
        }
        assert!(
            !text.is_empty() && !text.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}', '\r']),
            "{arguments:?}: {text:?}"
        );
        if arguments.contains(&"--csv") {
            let records: Vec<_> = csv::Reader::from_reader(text.as_bytes())
                .records()
                .map(Result::unwrap)
                .collect();
            assert!(
                !records.is_empty()
                    && records
                        .iter()
                        .flatten()
                        .all(|cell| !cell.starts_with(['=', '+', '-', '@'])),
                "{text}"
            );
        }
    }
    assert_eq!(
        sandbox.json(&["show", "last"])["rows"][0]["steps"][0]["text"],
        HOSTILE
    );
}

#[test]
fn csv_has_a_column_for_every_field_of_any_row() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude
        .prompt("a, \"b\"\nc")
        .reply("ok", Tokens::new(1_000_000, 0, 0, 0))
        .model = "house-model".into();
    sandbox.save(claude.prompt("-1").reply("ok", Tokens::new(7, 0, 0, 0)));
    let fields = |arguments: &[&str], names: &[&str]| {
        let text = sandbox.run(arguments).stdout;
        let rows =
            csv::Reader::from_reader(text.as_bytes()).into_deserialize::<HashMap<String, String>>();
        rows.flatten()
            .map(|row| {
                names
                    .iter()
                    .map(|name| row[*name].as_str())
                    .collect::<Vec<_>>()
                    .join("|")
            })
            .collect::<Vec<_>>()
    };
    let names = [
        "prompt",
        "input",
        "cost_usd",
        "split_new_input",
        "unpriced_requests",
    ];
    assert_eq!(
        fields(&["usage", "--by", "turn", "--csv"], &names),
        ["a, \"b\"\nc|1000000|3.0|3.0|", "'-1|7||0.0|1"]
    );
    assert_eq!(
        fields(&["sessions", "--csv"], &["models"]),
        ["claude-sonnet-4-6 house-model"]
    );
}

#[test]
fn colour_is_only_for_those_who_want_it() {
    let sandbox = hostile();
    let is_coloured = |variables: &[&str]| {
        sandbox
            .command(&["usage"])
            .envs(variables.iter().map(|name| (name, "1")))
            .output()
            .unwrap()
            .stdout
            .contains(&0x1b)
    };
    assert_eq!(
        [
            is_coloured(&[]),
            is_coloured(&["CLICOLOR_FORCE"]),
            is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"])
        ],
        [false, true, false]
    );
}

#[test]
fn a_closed_pipe_ends_a_report_quietly() {
    let sandbox = hostile();
    for arguments in REPORTS
        .iter()
        .flat_map(|report| [report.to_vec(), [report, &["--csv"][..]].concat()])
    {
        let closed = std::io::pipe().unwrap().1;
        let ran = Ran::from(
            sandbox
                .command(&arguments)
                .stdout(closed)
                .stderr(Stdio::piped())
                .output()
                .unwrap(),
        );
        assert_eq!(
            (ran.code, ran.stderr.as_str()),
            (Some(0), ""),
            "{arguments:?}"
        );
    }
}

#[test]
fn an_empty_result_says_what_emptied_it() {
    let nothing = Sandbox::new();
    for report in REPORTS {
        let ran = nothing.run(report);
        assert!(
            ran.stdout.is_empty() && ran.stderr.starts_with("No transcripts found"),
            "{report:?}: {}",
            ran.stderr
        );
        assert_eq!(nothing.json(report)["rows"], json!([]));
    }
    assert_eq!(nothing.json(&["usage"])["totals"]["cost_usd"], 0.0);

    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.turn("go", "");
    sandbox.save(&mut claude);
    for (arguments, expected) in [
        (
            "usage --project shpo --agent claude",
            "No requests with --project shpo. In use: shop.\n",
        ),
        (
            "sessions --since 20261202",
            "No sessions with --since 20261202. The latest activity was on 2026-12-01 at 09:00.\n",
        ),
        (
            "tools --agent codex --branch dev",
            "No such calls with --branch dev and --agent codex together. Leave some of them out.\n",
        ),
        (
            "search absent --project shop",
            "No matches for \"absent\".\n",
        ),
    ] {
        assert_eq!(
            sandbox
                .run(&arguments.split(' ').collect::<Vec<_>>())
                .stderr,
            expected
        );
    }
    for (flags, expected) in [
        ("--since=soon", "is not a date"),
        ("--timezone=Mars", "is not a time zone"),
    ] {
        assert!(sandbox.try_run(&["usage", flags]).stderr.contains(expected));
    }
}
