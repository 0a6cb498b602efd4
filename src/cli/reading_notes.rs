//! What a command says about lines and files that it had to leave out.

use super::text::{counted, note};
use crate::agents::Problem;
use crate::ingest::Summary;
use crate::source::MAX_LINE;

const MAX_LISTED: usize = 10;

pub fn print(summary: &Summary) {
    for file in summary.unreadable.iter().take(MAX_LISTED) {
        note(format_args!("argos: {file}"));
    }
    if summary.unreadable.len() > MAX_LISTED {
        note(format_args!(
            "argos: {} more cannot be read; `argos doctor` lists them",
            summary.unreadable.len() - MAX_LISTED
        ));
    }
    let problems = &summary.problems;
    if let Some(path) = &summary.damaged_file {
        let damaged = problems.count(|problem| *problem == Problem::Damaged);
        note(format_args!(
            "argos: skipped {} (cut short, or not JSON in UTF-8), the first in {}; see `argos doctor`",
            counted(damaged, "damaged line"),
            path.display()
        ));
    }
    let oversized = problems.count(|problem| *problem == Problem::Oversized);
    if oversized > 0 {
        note(format_args!(
            "argos: read {} (over {} MiB) without most of the text; see `argos doctor`",
            counted(oversized, "oversized line"),
            MAX_LINE >> 20
        ));
    }
    let unknown = problems.count(|problem| matches!(problem, Problem::Unknown { .. }));
    if unknown > 0 {
        note(format_args!(
            "argos: skipped {} of an unknown kind; see `argos doctor`",
            counted(unknown, "record")
        ));
    }
}
