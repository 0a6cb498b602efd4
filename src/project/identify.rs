//! From a working folder to its project.

use std::path::Path;

use super::git::{self, UnreadableGit};
use super::paths::{last_name, resolved_folders};
use super::remote::without_credentials;
use super::spelling::is_within;
use super::worktree::{self, Split};
use crate::event::Folders;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Project {
    pub name: String,
    /// The top of the checkout or worktree that holds the folder.
    pub checkout: String,
    /// The main checkout, where it can be told.
    pub repository: Option<String>,
    /// Where it cannot, the name of its folder, if the worktree's path has that.
    pub repository_name: Option<String>,
    pub remote: Option<String>,
    /// Set if `repository` is only a guess for now.
    pub unreadable_git: Option<UnreadableGit>,
}

/// What a transcript says of a working folder.
#[derive(Clone, Copy, Default)]
pub struct Workplace<'a> {
    pub cwd: &'a str,
    /// The folder where the session began.
    pub start: &'a str,
    pub remote: Option<&'a str>,
    pub branch: Option<&'a str>,
}

impl Project {
    pub fn of(place: Workplace) -> Project {
        let Workplace {
            cwd, start, remote, ..
        } = place;
        let project = match from_path(place) {
            Some(project) if project.repository.is_some() => project.with_top_on_disk(cwd),
            Some(project) => from_disk(&project.checkout).unwrap_or(project),
            None => from_disk(cwd).unwrap_or_else(|| plain_folder(cwd, start)),
        };
        let configured = || git::origin_of(Path::new(project.repository.as_ref()?));
        let remote = remote.map(str::to_owned).or_else(configured);
        project.with_remote(remote.as_deref())
    }

    /// The project that is at this folder now.
    pub fn at(folder: &Path) -> Project {
        Project::of(Workplace {
            cwd: &folder.to_string_lossy(),
            ..Workplace::default()
        })
    }

    /// As `of`, for a folder that is not on this disk.
    pub fn without_disk(place: Workplace) -> Project {
        from_path(place)
            .unwrap_or_else(|| plain_folder(place.cwd, place.start))
            .with_remote(place.remote)
    }

    /// A worktree that is still inside its repository has a `.git` at its top.
    fn with_top_on_disk(mut self, cwd: &str) -> Project {
        let folders = Path::new(cwd).ancestors().filter_map(Path::to_str);
        let inside = folders.take_while(|folder| Split::inner(folder).is_some());
        // Any further one is a submodule's.
        if let Some(top) = inside
            .filter(|folder| git::has_git(Path::new(folder)))
            .last()
        {
            self.checkout = top.into();
        }
        self
    }

    /// The remote has the one name that every clone and every deleted worktree agrees on.
    fn with_remote(mut self, remote: Option<&str>) -> Project {
        self.remote = remote.and_then(without_credentials);
        let name = self.remote.as_deref().map(last_name).unwrap_or_default();
        if !name.is_empty() {
            self.name = name.into();
        }
        self
    }

    /// What the exclusion rule judges the work by, as far as the paths alone tell.
    pub fn folders_without_disk(&self, place: Workplace) -> Folders {
        Folders {
            cwd: place.cwd.into(),
            start: place.start.into(),
            repository: self.repository.clone(),
            repository_name: self.repository_name.clone(),
            ..Folders::default()
        }
    }

    /// The same, with what the disk says now.
    pub fn folders(&self, place: Workplace) -> Folders {
        let Workplace {
            cwd, start, remote, ..
        } = place;
        let mut folders = self.folders_without_disk(place);
        folders.resolved =
            resolved_folders(&[cwd, start, self.repository.as_deref().unwrap_or(cwd)]);
        folders.was_gone = !Path::new(cwd).exists();
        if folders.was_gone && folders.repository_name.is_none() {
            let remote = remote.and_then(without_credentials);
            folders.repository_name = remote.map(|url| last_name(&url).into());
        }
        folders
    }
}

fn plain_folder(cwd: &str, start: &str) -> Project {
    let is_below_start = !start.is_empty() && is_within(cwd, start);
    let folder = if is_below_start { start } else { cwd };
    Project {
        name: last_name(folder).into(),
        checkout: folder.into(),
        ..Project::default()
    }
}

fn from_path(place: Workplace) -> Option<Project> {
    if let Some(split) = Split::inner(place.cwd) {
        return Some(Project {
            name: last_name(split.above).into(),
            checkout: split.top(place.start, place.branch).into(),
            repository: Some(split.above.into()),
            ..Project::default()
        });
    }
    let outer = worktree::outer(place.cwd)?;
    Some(Project {
        name: outer.repository_name.into(),
        repository_name: Some(outer.repository_name.into()),
        checkout: outer.top.into(),
        ..Project::default()
    })
}

fn from_disk(cwd: &str) -> Option<Project> {
    let checkout = git::checkout_of(Path::new(cwd))?;
    let main = git::main_checkout(checkout);
    let repository = main
        .as_deref()
        .unwrap_or(checkout)
        .to_string_lossy()
        .into_owned();
    Some(Project {
        name: last_name(&repository).into(),
        checkout: checkout.to_string_lossy().into(),
        repository: Some(repository),
        unreadable_git: main.err(),
        ..Project::default()
    })
}
