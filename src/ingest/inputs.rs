//! What is read, and under which rules.

use anyhow::Result;

use super::hooks;
use super::pass::{self, Threads};
use super::progress::Progress;
use super::summary::Summary;
use crate::agents;
use crate::config::Config;
use crate::os::Home;
use crate::privacy::Rules;
use crate::source::{Root, SourceFile};
use crate::store::Store;

/// Below this size, starting threads costs more than it saves.
const PARALLEL_BYTES: u64 = 1 << 20;

/// The settings in the form that reading needs.
#[derive(Clone)]
pub struct Inputs {
    pub home: Home,
    pub config: Config,
    pub rules: Rules,
}

impl Inputs {
    pub fn new(home: &Home, config: &Config) -> Result<Inputs> {
        Ok(Inputs {
            home: home.clone(),
            config: config.clone(),
            rules: Rules::new(home, config)?,
        })
    }

    pub fn roots(&self) -> Vec<Root> {
        roots(&self.home, &self.config)
    }

    /// Reads what is new in `files`, on as many threads as pay off.
    pub fn read(
        &self,
        store: &mut Store,
        files: Vec<SourceFile>,
        progress: &Progress,
    ) -> Result<Summary> {
        let threads = if total_size(&files) < PARALLEL_BYTES {
            Threads::One
        } else {
            Threads::All
        };
        pass::read(&self.rules, store, files, threads, progress)
    }
}

/// The agents' folders, and the transcripts that hooks have named outside them.
pub fn roots(home: &Home, config: &Config) -> Vec<Root> {
    let mut roots = agents::roots(home, config);
    roots.extend(hooks::roots(home, config));
    roots
}

pub(super) fn total_size(files: &[SourceFile]) -> u64 {
    files.iter().map(|file| file.stamp.size).sum()
}
