//! Random things happen to transcripts. The store must equal one backfill of everything that was
//! written, less what was forgotten or is excluded.

use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::support::*;

const WRITERS: usize = 3;

#[derive(Clone, Debug)]
enum Step {
    Append(usize),
    Move,
    Copy,
    Compress,
    Rewrite {
        in_place: bool,
    },
    Truncate {
        keep_turns: usize,
    },
    Delete,
    Restart,
    Backfill,
    Pause,
    /// Forgets the writer's session.
    Forget,
    /// Excludes the writer's folder, or lets it in again.
    ToggleExclusion,
    /// Flips a bit in a stored event, and repairs the store.
    Damage {
        lane: prop::sample::Index,
    },
}

fn step() -> impl Strategy<Value = Step> {
    let plain = [
        Step::Move,
        Step::Copy,
        Step::Compress,
        Step::Delete,
        Step::Restart,
        Step::Backfill,
        Step::Pause,
    ];
    prop_oneof![
        10 => (1..3000usize).prop_map(Step::Append),
        7 => prop::sample::select(plain.to_vec()),
        1 => prop_oneof![1 => Just(Step::Forget), 4 => Just(Step::ToggleExclusion)],
        1 => any::<prop::sample::Index>().prop_map(|lane| Step::Damage { lane }),
        1 => any::<bool>().prop_map(|in_place| Step::Rewrite { in_place }),
        1 => (0..2usize).prop_map(|keep_turns| Step::Truncate { keep_turns }),
    ]
}

/// An agent and its file.
struct Writer {
    transcript: Box<dyn Transcript>,
    path: PathBuf,
    other_path: PathBuf,
    /// The turns that the file holds, and how much of the last is still to be written.
    turns: Vec<Vec<u8>>,
    unwritten: usize,
    is_forgotten: bool,
    is_excluded: bool,
    /// Whether some of its lines are now in the store alone.
    has_lost_lines: bool,
}

impl Writer {
    fn new(sandbox: &Sandbox, transcript: Box<dyn Transcript>) -> Writer {
        let other = transcript
            .path()
            .replace("sessions/2026/12/01", "archived_sessions")
            .replace("-work-dev", "-moved");
        let [path, other_path] = [transcript.path(), other].map(|path| sandbox.path(path));
        [&path, &other_path]
            .iter()
            .for_each(|path| fs::create_dir_all(path.parent().unwrap()).unwrap());
        Writer {
            transcript,
            path,
            other_path,
            turns: Vec::new(),
            unwritten: 0,
            is_forgotten: false,
            is_excluded: false,
            has_lost_lines: false,
        }
    }

    fn content(&self) -> Vec<u8> {
        let all = self.turns.concat();
        all[..all.len() - self.unwritten].to_vec()
    }

    fn append(&mut self, count: usize, sandbox: &Sandbox, model: &Sandbox) {
        if self.unwritten == 0 {
            self.transcript
                .turn("고쳐 주세요", &"output\n".repeat(count % 300));
            self.unwritten = self
                .turns
                .push_mut(self.transcript.take().into_bytes())
                .len();
        }
        let turn = self.turns.last().unwrap();
        let bytes = &turn[turn.len() - self.unwritten..][..count.min(self.unwritten)];
        sandbox.append(&self.path, bytes);
        model.append(self.transcript.path(), bytes);
        self.unwritten -= bytes.len();
    }

    fn end_turn(&mut self, sandbox: &Sandbox, model: &Sandbox) {
        if self.unwritten > 0 {
            self.append(self.unwritten, sandbox, model);
        }
    }

    fn truncate(&mut self, keep_turns: usize) {
        self.has_lost_lines |= self.turns.len() > keep_turns;
        self.turns.truncate(keep_turns);
        let file = fs::File::options().write(true).open(&self.path).unwrap();
        file.set_len(self.content().len() as u64).unwrap();
    }

    /// As Codex does when a compressed thread is resumed.
    fn restore(&self) {
        if !self.path.exists() {
            fs::write(&self.path, self.content()).unwrap();
            let _ = fs::remove_file(self.path.with_added_extension("zst"));
        }
    }
}

fn folder(writer: usize) -> String {
    format!("/work/dev/project-{writer}")
}

fn configure(sandbox: &Sandbox, writers: &[Writer], file_events: bool) {
    let excluded = (0..WRITERS).filter(|&index| writers[index].is_excluded);
    let folders: Vec<_> = excluded.map(folder).collect();
    // Renamed into place, since an empty file would exclude nothing.
    let settings = format!("exclude = {folders:?}\n[watch]\nfile_events = {file_events}\n");
    let written = sandbox.write(".argos/config.new", settings);
    fs::rename(&written, written.with_extension("toml")).unwrap();
}

/// Waits until the store shows what it should.
fn settle(sandbox: &Sandbox, model: &Sandbox, writers: &[Writer]) {
    let mut events = model.events();
    for (index, writer) in writers.iter().enumerate() {
        if writer.is_forgotten || writer.is_excluded {
            events.retain(|event| event["project"] != format!("project-{index}"));
        }
    }
    let expected = essence(&events);
    let mut tries = 0..1000;
    while essence(&sandbox.stored_events()) != expected && tries.next().is_some() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let found = essence(&sandbox.stored_events());
    for id in expected.keys().chain(found.keys()) {
        assert_eq!(found.get(id), expected.get(id));
    }
}

fn play(steps: &[(usize, Step)], file_events: bool) {
    let sandbox = Sandbox::new();
    let model = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.cwd = folder(0);
    let transcripts: [Box<dyn Transcript>; WRITERS] = [
        Box::new(claude),
        Box::new(Codex::with(2, json!({"cwd": folder(1)}))),
        Box::new(Codex::with(3, json!({"cwd": folder(2)}))),
    ];
    let mut writers = transcripts.map(|transcript| Writer::new(&sandbox, transcript));
    configure(&sandbox, &writers, file_events);
    let mut _watcher = Some(sandbox.watch());
    let mut has_new_globs = false;
    for (index, step) in steps {
        let writer = &mut writers[*index];
        writer.restore();
        match *step {
            Step::Append(count) => writer.append(count, &sandbox, &model),
            Step::Move => {
                fs::rename(&writer.path, &writer.other_path).unwrap();
                std::mem::swap(&mut writer.path, &mut writer.other_path);
            }
            Step::Copy => fs::write(&writer.other_path, writer.content()).unwrap(),
            Step::Compress => {
                fs::write(
                    writer.path.with_added_extension("zst"),
                    zstd::encode_all(&writer.content()[..], 1).unwrap(),
                )
                .unwrap();
                fs::remove_file(&writer.path).unwrap();
            }
            Step::Rewrite { in_place } => {
                writer
                    .turns
                    .iter_mut()
                    .take(1)
                    .for_each(|turn| turn.insert(0, b' '));
                let target = if in_place {
                    writer.path.clone()
                } else {
                    writer.path.with_extension("tmp")
                };
                fs::write(&target, writer.content()).unwrap();
                fs::rename(target, &writer.path).unwrap();
            }
            // New globs make argos read a rollout anew, and only its header tells its branch.
            Step::Truncate { keep_turns: 0 } | Step::Delete if has_new_globs && *index > 0 => {}
            // What is destroyed before it is read is lost, and nothing excluded is read.
            Step::Truncate { .. } | Step::Delete if writer.is_excluded => {}
            Step::Truncate { keep_turns } => {
                writer.end_turn(&sandbox, &model);
                settle(&sandbox, &model, &writers);
                writers[*index].truncate(keep_turns);
            }
            Step::Delete => {
                writer.end_turn(&sandbox, &model);
                settle(&sandbox, &model, &writers);
                writers[*index].truncate(0);
                fs::remove_file(&writers[*index].path).unwrap();
            }
            Step::Forget if writer.is_forgotten || writer.is_excluded => {}
            Step::Forget => {
                writer.append(usize::MAX, &sandbox, &model);
                writer.is_forgotten = true;
                let session = format!("{:08x}", index + 1);
                sandbox.run(&["forget", "--yes", "--session", &session]);
            }
            // A rollout that has lost its header no longer says whose it is.
            Step::ToggleExclusion if writers.iter().any(|writer| writer.has_lost_lines) => {}
            Step::ToggleExclusion => {
                writers[*index].is_excluded ^= true;
                has_new_globs = true;
                configure(&sandbox, &writers, file_events);
            }
            Step::Damage { lane } => {
                sandbox.run(&["backfill"]);
                let lanes = sandbox.count_rows("segment_lanes");
                let is_in_transcripts =
                    |writer: &Writer| !writer.has_lost_lines && !writer.is_excluded;
                if lanes > 0 && writers.iter().all(is_in_transcripts) {
                    sandbox.flip_a_bit("segment_lanes", lane.index(lanes));
                    sandbox.run(&["doctor", "--repair"]);
                }
            }
            Step::Restart => {
                _watcher = None;
                _watcher = Some(sandbox.watch());
            }
            Step::Backfill => drop(sandbox.run(&["backfill"])),
            Step::Pause => std::thread::sleep(std::time::Duration::from_millis(30)),
        }
    }
    for writer in &mut writers {
        writer.restore();
        writer.end_turn(&sandbox, &model);
    }
    settle(&sandbox, &model, &writers);
    let mut truth = Tokens::default();
    for writer in &writers {
        if !writer.is_forgotten && !writer.is_excluded {
            truth = truth + writer.transcript.total();
        }
    }
    assert_eq!(total(&sandbox.stored_events()), truth);
    assert_eq!(sandbox.json(&["usage"])["totals"]["output"], truth.output);
    sandbox.assert_store_is_sound();
}

fn check(cases: u32, seed: u64) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_time: 60_000,
        ..Config::default()
    };
    let scenario = (
        prop::collection::vec((0..WRITERS, step()), 10..60),
        any::<bool>(),
    );
    let outcome = TestRunner::new(config).run(&scenario, |(steps, file_events)| {
        play(&steps, file_events);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_rollout_loses_its_header_and_returns_to_where_it_was_once_empty() {
    use Step::*;
    let steps = [
        Append(1),
        Backfill,
        Move,
        Append(2999),
        Truncate { keep_turns: 0 },
        Backfill,
        Move,
        Append(2999),
        Backfill,
    ];
    let again = [
        Append(2999),
        Backfill,
        Rewrite { in_place: false },
        Backfill,
    ];
    play(
        &steps
            .into_iter()
            .chain(again)
            .map(|step| (1, step))
            .collect::<Vec<_>>(),
        true,
    );
}

#[test]
fn a_few_scenarios() {
    check(10, 1);
}

#[test]
#[ignore = "long: .ci/long"]
fn many_scenarios() {
    check(300, 2);
}
