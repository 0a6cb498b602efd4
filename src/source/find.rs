//! Lists the transcripts under a root.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::Stamp;
use crate::event::{AgentName, Time};

/// A folder that holds one agent's transcripts, to any depth.
#[derive(Clone, Debug)]
pub struct Root {
    pub agent: AgentName,
    pub path: PathBuf,
    pub depth: usize,
    pub is_transcript: fn(&Path) -> bool,
}

#[derive(Clone, Debug)]
pub struct Found {
    pub agent: AgentName,
    pub path: PathBuf,
    pub stamp: Stamp,
    pub created: Time,
}

impl Found {
    pub fn at(agent: AgentName, path: PathBuf) -> Result<Option<Found>, Unreadable> {
        match fs::metadata(&path) {
            Ok(metadata) => Found::from_metadata(agent, path, &metadata),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Unreadable::new(&path, &error)),
        }
    }

    fn from_metadata(
        agent: AgentName,
        path: PathBuf,
        metadata: &fs::Metadata,
    ) -> Result<Option<Found>, Unreadable> {
        if metadata.is_dir() {
            return Ok(None);
        }
        if !metadata.is_file() {
            return Err(Unreadable {
                path,
                cause: "it is not a regular file. Remove or rename it".into(),
            });
        }
        let created = metadata
            .created()
            .or_else(|_| metadata.modified())
            .map(Time::from)
            .unwrap_or_default();
        Ok(Some(Found {
            agent,
            path,
            stamp: Stamp::of(metadata),
            created,
        }))
    }
}

/// A file or folder that had to be left out, for now.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unreadable {
    pub path: PathBuf,
    pub cause: String,
}

impl Unreadable {
    pub fn new(path: &Path, error: &io::Error) -> Unreadable {
        let step = match error.kind() {
            ErrorKind::PermissionDenied => "Give this user read access",
            _ if path.extension().is_some_and(|extension| extension == "zst") => {
                "Restore the file, or remove it"
            }
            _ => "Repair or remove it",
        };
        Unreadable {
            path: path.to_owned(),
            cause: format!("{error}. {step}"),
        }
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "cannot read {}: {}; argos tries again by itself",
            self.path.display(),
            self.cause
        )
    }
}

/// Every transcript under `folder`, which is `root` or lies in it. A missing folder is empty.
pub fn find<'a>(
    root: &'a Root,
    folder: &Path,
) -> impl Iterator<Item = Result<Found, Unreadable>> + 'a {
    paths(root, folder).filter_map(|path| {
        path.and_then(|path| Found::at(root.agent, path))
            .transpose()
    })
}

/// As [`find`] for a whole root, in no order. Asking for each file's size is most of the work.
pub fn find_in_parallel(root: &Root) -> Vec<Result<Found, Unreadable>> {
    let mut paths = paths(root, &root.path);
    let chunks = std::iter::from_fn(|| {
        Some(paths.by_ref().take(256).collect::<Vec<_>>()).filter(|chunk| !chunk.is_empty())
    });
    let paths = chunks.par_bridge().flatten_iter();
    paths
        .filter_map(|path| {
            path.and_then(|path| Found::at(root.agent, path))
                .transpose()
        })
        .collect()
}

fn paths<'a>(
    root: &'a Root,
    folder: &Path,
) -> impl Iterator<Item = Result<PathBuf, Unreadable>> + use<'a> {
    WalkDir::new(folder)
        .max_depth(root.depth)
        .follow_links(true)
        .into_iter()
        .filter_map(|entry| match entry {
            Ok(entry) if (root.is_transcript)(entry.path()) => Some(Ok(entry.into_path())),
            Ok(_) => None,
            Err(error) => {
                let path = error.path().unwrap_or(&root.path);
                match error.io_error() {
                    Some(cause) if cause.kind() == ErrorKind::NotFound => None,
                    Some(cause) => Some(Err(Unreadable::new(path, cause))),
                    None => Some(Err(Unreadable {
                        path: path.into(),
                        cause: "it is a symlink loop. Remove the link".into(),
                    })),
                }
            }
        })
}
