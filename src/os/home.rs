//! The user's home folder, and argos's own.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::diagnostic::Diagnostic;
use super::files::private_dir;

/// Where the user's files and ours are.
#[derive(Clone, Debug)]
pub struct Home {
    pub user: PathBuf,
    pub argos: PathBuf,
}

impl Home {
    pub fn from_env() -> Result<Home> {
        let user = env::home_dir().context("cannot find the home folder. Set HOME")?;
        let mut home = Home {
            argos: user.join(".argos"),
            user,
        };
        if let Some(folder) = variable("ARGOS_HOME") {
            home.argos = std::path::absolute(home.expand(&folder))?;
        }
        Ok(home)
    }

    /// Resolves a leading `~`.
    pub fn expand(&self, path: &str) -> PathBuf {
        Path::new(path)
            .strip_prefix("~")
            .map_or_else(|_| path.into(), |rest| self.user.join(rest))
    }

    /// Folders as a person lists them, made absolute.
    pub fn folders<'a>(
        &self,
        listed: impl IntoIterator<Item = &'a str>,
    ) -> impl Iterator<Item = PathBuf> {
        listed
            .into_iter()
            .filter_map(|folder| std::path::absolute(self.expand(folder.trim())).ok())
    }

    pub fn config_file(&self) -> PathBuf {
        self.argos.join("config.toml")
    }

    pub fn prices_file(&self) -> PathBuf {
        self.argos.join("prices.txt")
    }

    /// Creates argos's folder, for this user alone.
    pub fn create(&self) -> Result<()> {
        private_dir(&self.argos).map_err(|error| {
            let what = format!("cannot create {}: {error}", self.argos.display());
            Diagnostic::problem(what, "Set ARGOS_HOME to a folder that you can write to").into()
        })
    }
}

/// An environment variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}
