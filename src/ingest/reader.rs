//! Reads files, one after another, into batches for the store.

use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;

use super::{Progress, Summary};
use crate::agents::{self, Output, Parser, Problem, Problems, Source};
use crate::event::Time;
use crate::privacy::Rules;
use crate::source::{self, Found, LineBuffer, Lines, Stamp, Unreadable};
use crate::store::{Checkpoint, Packed, Packer};

const BATCH_TEXT: usize = 4 << 20;
const BATCH_EVENTS: usize = 8192;
const BATCH_FILES: usize = 2048;
/// A parser may still correct this many of its latest drafts.
const OPEN_DRAFTS: usize = 16;

pub type Deliver<'a> = dyn FnMut(Packed) -> Result<()> + 'a;

#[derive(Default)]
pub struct Harvest {
    pub summary: Summary,
    /// Files that repeat or describe another, to be read after the rest.
    pub postponed: Vec<Found>,
}

pub struct Reader<'a> {
    out: Output<'a>,
    revision: u64,
    may_postpone: bool,
    /// Whether a file is also postponed for having lines older than itself.
    pub doubts_order: bool,
    progress: &'a Progress,
    buffer: LineBuffer,
    packer: Packer,
    checkpoints: Vec<Checkpoint>,
    harvest: Harvest,
}

enum Ending {
    Finished,
    Stopped,
    Postponed,
    Excluded,
    Failed(std::io::Error),
}

impl<'a> Reader<'a> {
    pub fn new(rules: &'a Rules, may_postpone: bool, progress: &'a Progress) -> Self {
        let (buffer, packer, checkpoints, harvest) = Default::default();
        Reader {
            out: Output::new(rules),
            revision: rules.revision,
            may_postpone,
            doubts_order: false,
            progress,
            buffer,
            packer,
            checkpoints,
            harvest,
        }
    }

    pub fn read(
        &mut self,
        file: &Found,
        saved: Option<Checkpoint>,
        deliver: &mut Deliver,
    ) -> Result<()> {
        let mut buffer = std::mem::take(&mut self.buffer);
        let result = self.read_with(
            &mut buffer,
            file,
            saved.filter(|saved| saved.revision == self.revision),
            deliver,
        );
        self.buffer = buffer;
        result
    }

    fn read_with(
        &mut self,
        buffer: &mut LineBuffer,
        file: &Found,
        saved: Option<Checkpoint>,
        deliver: &mut Deliver,
    ) -> Result<()> {
        let (modified, created) = (
            Time(file.stamp.modified_ns / 1_000_000),
            self.doubts_order.then_some(file.created),
        );
        let source = Source {
            path: file.path.clone(),
            modified,
            created,
        };
        let is_same_path = saved.as_ref().is_some_and(|saved| saved.path == file.path);
        let resumed = saved.as_ref().and_then(|saved| {
            agents::parser(file.agent, source.clone(), Some(saved.state.as_ref()?))
        });
        let position = |stamp: &Stamp| {
            let saved = saved.as_ref().filter(|_| resumed.is_some())?;
            (!is_same_path || !stamp.suggests_rewrite_since(&saved.stamp)).then_some(saved.position)
        };
        let (stamp, mut lines) = match source::open(&file.path, position, buffer) {
            Ok(opened) => opened,
            Err(error) => {
                let is_gone = error.kind() == std::io::ErrorKind::NotFound;
                self.harvest
                    .summary
                    .unreadable
                    .extend((!is_gone).then(|| Unreadable::new(&file.path, &error)));
                return Ok(());
            }
        };
        let (start, has_past) = (lines.offset(), resumed.is_some());
        let mut parser = resumed
            .or_else(|| agents::parser(file.agent, source, None))
            .expect("the empty state can be read");
        let mut problems = Problems::default();
        match saved.and_then(|saved| saved.problems) {
            _ if start == 0 => parser.restart(),
            Some(saved) => problems = serde_json::from_str(&saved).unwrap_or_default(),
            None => {}
        }
        let unfinished = Checkpoint {
            path: file.path.clone(),
            agent: file.agent,
            stamp: Stamp {
                changed_ns: 0,
                ..stamp
            },
            revision: self.revision,
            ..Checkpoint::default()
        };
        let mut reading = Reading {
            lines: &mut lines,
            parser: &mut *parser,
            problems,
            checkpoint: unfinished,
            has_past,
            reported: 0,
        };
        let ending = self.read_lines(&mut reading, deliver)?;
        match ending {
            Ending::Postponed => {
                self.harvest.postponed.push(file.clone());
                return Ok(());
            }
            Ending::Finished | Ending::Excluded => reading.checkpoint.stamp = stamp,
            Ending::Stopped => {}
            Ending::Failed(error) => {
                let unreadable = Unreadable::new(&file.path, &error);
                reading.checkpoint.failure = Some(unreadable.cause.clone());
                // Broken compression stays broken until the file changes; a failing disk may recover.
                if error.raw_os_error().is_none() {
                    reading.checkpoint.stamp = stamp;
                }
                self.harvest.summary.unreadable.push(unreadable);
            }
        }
        self.checkpoint(&mut reading);
        self.progress
            .done
            .fetch_add(file.stamp.size.saturating_sub(reading.reported), Relaxed);
        self.harvest.summary.files += 1;
        self.harvest.summary.bytes += lines.offset() - start;
        if self.checkpoints.len() >= BATCH_FILES {
            self.flush(deliver)
        } else {
            Ok(())
        }
    }

    fn read_lines(&mut self, reading: &mut Reading, deliver: &mut Deliver) -> Result<Ending> {
        let batch = &mut self.out.batch;
        self.packer.encode(batch, 0);
        let mut undo = (self.may_postpone && reading.lines.offset() == 0).then_some((
            self.packer.count(),
            batch.text.len(),
            batch.late_counts.len(),
        ));
        (self.out.follows_another_file, self.out.is_excluded) = (false, false);
        loop {
            let line = match reading.lines.next_line() {
                Ok(Some(line)) => line,
                Ok(None) => return Ok(Ending::Finished),
                Err(error) => return Ok(Ending::Failed(error)),
            };
            if line.is_shrunk {
                self.out.problems.add(Problem::Oversized, 1);
            }
            reading.parser.line(line.bytes, &mut self.out);
            if self.out.is_excluded {
                return Ok(Ending::Excluded);
            }
            let batch = &mut self.out.batch;
            if let Some((drafts, text, late_counts)) =
                undo.filter(|_| self.out.follows_another_file)
            {
                batch.events.clear();
                self.packer.truncate(drafts);
                batch.text.truncate(text);
                batch.late_counts.truncate(late_counts);
                self.out.problems = Problems::default();
                return Ok(Ending::Postponed);
            }
            if batch.events.len() >= 4 * OPEN_DRAFTS {
                self.packer.encode(batch, OPEN_DRAFTS);
            }
            if batch.text.len() >= BATCH_TEXT || self.packer.count() >= BATCH_EVENTS {
                undo = None;
                self.checkpoint(reading);
                self.flush(deliver)?;
            }
            if self.progress.stop.load(Relaxed) {
                return Ok(Ending::Stopped);
            }
        }
    }

    fn checkpoint(&mut self, reading: &mut Reading) {
        let (summary, found) = (
            &mut self.harvest.summary,
            std::mem::take(&mut self.out.problems),
        );
        for (problem, count) in found.0 {
            if problem == Problem::Damaged {
                summary
                    .damaged_file
                    .get_or_insert_with(|| reading.checkpoint.path.clone());
            }
            summary.problems.add(problem.clone(), count);
            reading.problems.add(problem, count);
        }
        let position = reading.lines.position();
        let done = position.offset.min(reading.checkpoint.stamp.size);
        self.progress.done.fetch_add(
            done - std::mem::replace(&mut reading.reported, done),
            Relaxed,
        );
        let problems = (!reading.problems.0.is_empty() && !self.out.is_excluded)
            .then(|| serde_json::to_string(&reading.problems).expect("problems are plain data"));
        self.checkpoints.push(Checkpoint {
            position,
            problems,
            // A state names its folder. Without one, the first lines are read again whenever the file grows.
            state: (!self.out.is_excluded && (reading.has_past || position.offset > 0))
                .then(|| reading.parser.save()),
            ..reading.checkpoint.clone()
        });
    }

    pub fn flush(&mut self, deliver: &mut Deliver) -> Result<()> {
        if self.checkpoints.is_empty() {
            return Ok(());
        }
        deliver(
            self.packer
                .pack(&mut self.out.batch, std::mem::take(&mut self.checkpoints))?,
        )
    }

    pub fn finish(self) -> Harvest {
        self.harvest
    }
}

/// The file that is open.
struct Reading<'r, 'b> {
    lines: &'r mut Lines<'b>,
    parser: &'r mut dyn Parser,
    problems: Problems,
    checkpoint: Checkpoint,
    /// Whether the parser goes on from a saved state.
    has_past: bool,
    /// How much of it [`Progress`] has been told of.
    reported: u64,
}
