//! Inputs as large as people really have, with the memory that argos may allocate capped.
#![cfg(target_os = "linux")]

use serde_json::json;

use crate::support::*;

/// With the program's own pages, that is under 150 MB.
const CAPPED: [&str; 2] = ["prlimit", "--data=135000000"];

fn backfill(sandbox: &Sandbox) -> String {
    let ran = Ran::from(sandbox.under(&CAPPED, &["backfill"]).output().unwrap());
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    ran.stderr
}

fn counted(sandbox: &Sandbox) -> Tokens {
    let totals = &sandbox.json(&["usage"])["totals"];
    let [input, cache_read, cache_write, output] =
        ["input", "cache_read", "cache_write", "output"].map(|key| totals[key].as_u64().unwrap());
    Tokens {
        input,
        cache_read,
        cache_write,
        output,
    }
}

/// Writes the transcript with `piece`, repeated to `size` bytes, in place of `HERE`.
fn save_stuffed(sandbox: &Sandbox, transcript: &mut impl Transcript, piece: &str, size: usize) {
    let lines = transcript.take();
    let chunk = piece.repeat((1 << 20) / piece.len());
    let (before, after) = lines.split_once("HERE").unwrap();
    let pieces = [before]
        .into_iter()
        .chain(std::iter::repeat_n(chunk.as_str(), size >> 20))
        .chain([after]);
    pieces.for_each(|piece| sandbox.append(transcript.path(), piece));
}

fn long_lines(size: usize) {
    let image = format!(
        "\"}},{{\"type\":\"message\",\"image\":\"{}",
        "QUJD".repeat(50_000)
    );
    for piece in ["a \\\"long\\\" string\\n", &image, "\"},{\"n\":\"1"] {
        let sandbox = Sandbox::new();
        let mut codex = Codex::new(1);
        codex.turn("Before", "ok");
        codex
            .line(
                "compacted",
                json!({"replacement_history": [{"text": "HERE"}]}),
            )
            .turn("After", "ok");
        save_stuffed(&sandbox, &mut codex, piece, size);
        assert!(backfill(&sandbox).contains("1 oversized line"));
        assert_eq!(
            (
                counted(&sandbox),
                of_kind(&sandbox.events(), "compaction").len()
            ),
            (codex.total(), 1)
        );
    }
    let sandbox = Sandbox::new();
    let mut codex = Codex::new(1);
    codex
        .prompt("Go")
        .command("cat huge", "HERE", 3)
        .turn("After", "ok");
    save_stuffed(&sandbox, &mut codex, "output\\n", size);
    backfill(&sandbox);
    assert_eq!(
        fields(&sandbox.events(), "tool_result", "exit_code"),
        [3, 0]
    );
}

#[test]
fn lines_of_20_mb() {
    long_lines(20 << 20);
}

#[test]
#[ignore = "long: .ci/long"]
fn lines_of_2_gb() {
    long_lines(2 << 30);
}

#[test]
#[ignore = "long: .ci/long"]
fn nesting_a_billion_deep() {
    let sandbox = Sandbox::new();
    let mut codex = Codex::new(1);
    codex
        .line("compacted", json!({"text": "HERE"}))
        .turn("After", "ok");
    let lines = codex.take().replace("\"HERE\"", "HERE");
    let (before, after) = lines.split_once("HERE").unwrap();
    let brackets = ["[", "]"].map(|bracket| bracket.repeat(1_000_000));
    let pieces = [before]
        .into_iter()
        .chain(brackets.iter().flat_map(|run| [run.as_str(); 1000]))
        .chain([after]);
    pieces.for_each(|piece| sandbox.append(codex.path(), piece));
    backfill(&sandbox);
    assert_eq!(counted(&sandbox), codex.total());
}

#[test]
#[ignore = "long: .ci/long"]
fn a_file_of_10_gb() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let output = include_str!("model.rs").repeat(2);
    let mut size = 0;
    while size < 10_000_000_000 {
        claude.turn("Go", &output[..output.floor_char_boundary(8000)]);
        let lines = claude.take();
        size += lines.len();
        sandbox.append(claude.path(), lines);
    }
    backfill(&sandbox);
    claude.turn("One more", "ok");
    sandbox.save(&mut claude);
    assert!(backfill(&sandbox).contains("(1 prompt, 2 requests, 1 tool call)"));
    assert_eq!(counted(&sandbox), claude.total());
}

#[test]
#[ignore = "long: .ci/long"]
fn a_hundred_thousand_files() {
    let sandbox = Sandbox::new();
    let mut truth = Tokens::default();
    for number in 0..100_000 {
        let mut claude = Claude::new(number);
        claude.turn("Go", "ok");
        sandbox.save(&mut claude);
        truth = truth + claude.total();
    }
    backfill(&sandbox);
    assert!(backfill(&sandbox).contains("Nothing new in 100,000 transcripts"));
    assert_eq!(counted(&sandbox), truth);
}
