//! The user's choices about what is kept.

use std::path::Path;

use anyhow::Result;
use globset::{Glob, GlobSet};

use crate::config::{Config, Content, StoreSettings};
use crate::event::Id;
use crate::os::Home;
use crate::privacy::mask::Masker;

#[derive(Clone)]
pub struct Rules {
    pub store: StoreSettings,
    pub masker: Masker,
    include: GlobSet,
    exclude: GlobSet,
    /// The last part of each glob in `exclude`.
    excluded_names: GlobSet,
    /// Changes when a file that was read before could now give more events.
    pub revision: u64,
}

impl Rules {
    pub fn new(home: &Home, config: &Config) -> Result<Rules> {
        let set = |patterns: &[String]| -> Result<GlobSet> {
            let expanded = patterns
                .iter()
                .map(|pattern| home.expand(pattern).to_string_lossy().into_owned());
            // A glob names a folder and all below it; a bare name matches at any depth.
            let globs = expanded.map(|pattern| {
                let folder = pattern
                    .strip_suffix("/**")
                    .unwrap_or(&pattern)
                    .trim_end_matches('/');
                Glob::new(&format!(
                    "{}{folder}",
                    if Path::new(&pattern).has_root() {
                        ""
                    } else {
                        "**/"
                    }
                ))
            });
            Ok(GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)?)
        };
        let last_name = |glob: &str| {
            glob.rsplit('/')
                .find(|name| !name.trim_matches('*').is_empty())
                .map(str::to_owned)
        };
        let revision = Id::of(&config.include.join("\n"))
            .with(config.exclude.join("\n"))
            .with_number(crate::agents::PARSER_VERSION);
        Ok(Rules {
            store: config.store.clone(),
            masker: Masker::new(&config.mask.patterns)?,
            include: set(&config.include)?,
            exclude: set(&config.exclude)?,
            excluded_names: set(&config
                .exclude
                .iter()
                .filter_map(|glob| last_name(glob))
                .collect::<Vec<_>>())?,
            revision: revision.short(),
        })
    }

    pub fn keeps_text(&self) -> bool {
        self.store.content == Content::Full
    }

    /// Whether a session may be stored, given the folders that it belongs to.
    pub fn wants(&self, folders: &[&str]) -> bool {
        (self.include.is_empty() || covers(&self.include, folders)) && !self.excludes(folders)
    }

    pub fn has_exclusions(&self) -> bool {
        !self.exclude.is_empty()
    }

    /// For a worktree that is gone, the name of its repository's folder is all there is to go by.
    pub fn excludes_name(&self, name: &str) -> bool {
        self.excluded_names.is_match(name)
    }

    pub fn excludes(&self, folders: &[&str]) -> bool {
        covers(&self.exclude, folders)
    }
}

fn covers(set: &GlobSet, folders: &[&str]) -> bool {
    !set.is_empty()
        && folders
            .iter()
            .flat_map(|folder| Path::new(folder).ancestors())
            .any(|folder| set.is_match(folder))
}
