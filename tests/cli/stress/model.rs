//! Random things happen to transcripts. The store must equal one backfill of everything that was written.

use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::*;

const WRITERS: usize = 3;

#[derive(Clone, Debug)]
enum Step {
    Append(usize),
    Move,
    Copy,
    Compress,
    Rewrite { in_place: bool },
    Truncate { keep_turns: usize },
    Delete,
    Restart,
    Backfill,
    Pause,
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

    /// As Codex does when a compressed thread is resumed.
    fn restore(&self) {
        if !self.path.exists() {
            fs::write(&self.path, self.content()).unwrap();
            let _ = fs::remove_file(self.path.with_added_extension("zst"));
        }
    }
}

fn play(steps: &[(usize, Step)], file_events: bool) {
    let (sandbox, model) = (Sandbox::new(), Sandbox::new());
    sandbox.configure(&format!("[watch]\nfile_events = {file_events}\n"));
    let transcripts: [Box<dyn Transcript>; WRITERS] = [
        Box::new(Claude::new(1)),
        Box::new(Codex::new(2)),
        Box::new(Codex::new(3)),
    ];
    let mut writers = transcripts.map(|transcript| Writer::new(&sandbox, transcript));
    let mut _watcher = Some(sandbox.watch());
    let settle = || {
        let (expected, mut tries) = (essence(&model.events()), 0..1000);
        while essence(&sandbox.stored_events()) != expected && tries.next().is_some() {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        let found = essence(&sandbox.stored_events());
        expected
            .keys()
            .chain(found.keys())
            .for_each(|id| assert_eq!(found.get(id), expected.get(id)));
    };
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
            // Nobody can read what is destroyed before it is looked at.
            Step::Truncate { keep_turns } => {
                writer.end_turn(&sandbox, &model);
                settle();
                writer.turns.truncate(keep_turns);
                fs::File::options()
                    .write(true)
                    .open(&writer.path)
                    .unwrap()
                    .set_len(writer.content().len() as u64)
                    .unwrap();
            }
            Step::Delete => {
                writer.end_turn(&sandbox, &model);
                settle();
                writer.turns.clear();
                fs::remove_file(&writer.path).unwrap();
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
    settle();
    let truth = writers.iter().fold(Tokens::default(), |sum, writer| {
        sum + writer.transcript.total()
    });
    assert_eq!(total(&sandbox.stored_events()), truth);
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
