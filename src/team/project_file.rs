//! A repository's `.argos/project.json`. It comes with a clone, so nothing in it is trusted.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use super::login::Server;
use crate::os::{Readers, read_json, write_json};

const NAME: &str = ".argos/project.json";
const REMEDY: &str = "Restore it from git, or remove it to create a new project";
/// A lock as old as this was left by a process that died.
const STALE_LOCK: Duration = Duration::from_secs(60);

#[skip_serializing_none]
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProjectFile {
    pub project_id: String,
    pub org_id: Option<String>,
    pub org_slug: Option<String>,
    pub org_name: Option<String>,
    pub project_name: Option<String>,
    pub api_url: Option<String>,
}

impl ProjectFile {
    pub fn path(folder: &Path) -> PathBuf {
        folder.join(NAME)
    }

    /// The nearest folder that has one: `start`, or one of nine above it.
    pub fn folder_of(start: &Path) -> Option<&Path> {
        start
            .ancestors()
            .take(10)
            .find(|folder| ProjectFile::path(folder).is_file())
    }

    pub fn load(folder: &Path) -> Result<ProjectFile> {
        let path = ProjectFile::path(folder);
        read_json(&path, REMEDY)?.with_context(|| format!("{} is gone", path.display()))
    }

    pub fn create(&self, folder: &Path) -> Result<()> {
        write_json(&ProjectFile::path(folder), self, Readers::Unchanged)
    }

    pub fn server(&self) -> Result<Option<Server>> {
        Server::named(self.api_url.as_deref())
            .with_context(|| format!("cannot use `apiUrl` in {NAME}"))
    }

    pub fn name(&self) -> &str {
        self.project_name.as_deref().unwrap_or(&self.project_id)
    }
}

/// Where the server says that a project is now.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Whereabouts {
    pub id: String,
    pub org_id: String,
    pub org_slug: String,
}

impl Whereabouts {
    /// Corrects the file after a project has moved or its organisation was renamed. Other keys stay.
    pub fn heal(&self, path: &Path) -> Result<()> {
        if self.corrected(path)?.is_none() {
            return Ok(());
        }
        // The TypeScript CLI locks the file with this folder.
        let lock = path.with_extension("json.lock");
        let age = fs::metadata(&lock)
            .and_then(|lock| lock.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        if fs::create_dir(&lock).is_err() && age.is_none_or(|age| age < STALE_LOCK) {
            return Ok(());
        }
        let written = self.corrected(path).and_then(|keys| {
            keys.map_or(Ok(()), |keys| write_json(path, &keys, Readers::Unchanged))
        });
        fs::remove_dir(&lock)?;
        written
    }

    fn corrected(&self, path: &Path) -> Result<Option<Map<String, Value>>> {
        let before: Map<String, Value> = read_json(path, REMEDY)?.unwrap_or_default();
        let mut after = before.clone();
        after.insert("orgId".into(), self.org_id.as_str().into());
        after.insert("orgSlug".into(), self.org_slug.as_str().into());
        let is_this_project = before.get("projectId").is_some_and(|id| *id == self.id);
        Ok((is_this_project && after != before).then_some(after))
    }
}
