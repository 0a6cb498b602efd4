//! What a watcher logs about single files: a line for each, however long its fault lasts.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Instant;

use tracing::warn;

use crate::agents::Problem;
use crate::http::OutageLog;
use crate::ingest::summary::Summary;
use crate::source::Unreadable;

#[derive(Default)]
pub struct FileFaults {
    unreadable: HashMap<PathBuf, OutageLog>,
    damaged: HashSet<PathBuf>,
}

impl FileFaults {
    pub fn log_unreadable(&mut self, file: &Unreadable) {
        let new_log = || OutageLog::new(format!("cannot read {}", file.path.display()));
        let log = self
            .unreadable
            .entry(file.path.clone())
            .or_insert_with(new_log);
        log.failed(&format!("{}. {}", file.cause, file.fix), Instant::now());
    }

    pub fn log_summary(&mut self, summary: &Summary) {
        for file in &summary.unreadable {
            self.log_unreadable(file);
        }
        if let Some(path) = &summary.damaged_file
            && self.damaged.insert(path.clone())
        {
            let count = summary.problems.count(|kind| *kind == Problem::Damaged);
            let lines = if count == 1 { "line" } else { "lines" };
            warn!(
                "skipped {count} damaged {lines}, the first in {}; `argos doctor` lists them",
                path.display()
            );
        }
    }
}
