//! From a working folder to its project.

use std::path::Path;

use super::git::{self, UnreadableGit};
use super::paths::{last_name, resolved_folders};
use super::remote::without_credentials;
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

/// Folders inside a repository where tools put its worktrees.
const INNER_WORKTREES: &[&str] = &["/.claude/worktrees/", "/.worktrees/", "/.git/worktrees/"];
/// Folders elsewhere, each followed by two names; the number says which of them is the repository's.
const OUTER_WORKTREES: &[(&str, usize)] = &[
    ("/.codex/worktrees/", 1),
    ("/.cursor/worktrees/", 0),
    ("/conductor/workspaces/", 0),
];

impl Project {
    /// `start` is the folder where the session began, and `remote` is the one that the agent recorded.
    pub fn of(cwd: &str, start: &str, remote: Option<&str>) -> Project {
        let project = match from_path(cwd) {
            Some(project) if project.repository.is_some() => project,
            Some(project) => from_disk(&project.checkout).unwrap_or(project),
            None => from_disk(cwd).unwrap_or_else(|| plain_folder(cwd, start)),
        };
        let configured = || git::origin_of(Path::new(project.repository.as_ref()?));
        let remote = remote.map(str::to_owned).or_else(configured);
        project.with_remote(remote.as_deref())
    }

    /// The project that is at this folder now.
    pub fn at(folder: &Path) -> Project {
        Project::of(&folder.to_string_lossy(), "", None)
    }

    /// As `of`, for a folder that is not on this disk.
    pub fn without_disk(cwd: &str, start: &str, remote: Option<&str>) -> Project {
        from_path(cwd)
            .unwrap_or_else(|| plain_folder(cwd, start))
            .with_remote(remote)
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

    /// What the exclusion rule judges work in `cwd` by, as far as the paths alone tell.
    pub fn folders_without_disk(&self, cwd: &str, start: &str) -> Folders {
        Folders {
            cwd: cwd.into(),
            start: start.into(),
            repository: self.repository.clone(),
            repository_name: self.repository_name.clone(),
            ..Folders::default()
        }
    }

    /// The same, with what the disk says now. `remote` is the one that the agent recorded.
    pub fn folders(&self, cwd: &str, start: &str, remote: Option<&str>) -> Folders {
        let mut folders = self.folders_without_disk(cwd, start);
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
    let is_below_start = !start.is_empty() && Path::new(cwd).starts_with(start);
    let folder = if is_below_start { start } else { cwd };
    Project {
        name: last_name(folder).into(),
        checkout: folder.into(),
        ..Project::default()
    }
}

/// A path that was split at a folder of worktrees.
struct Worktree<'a> {
    above: &'a str,
    names: Vec<&'a str>,
    checkout: &'a str,
}

impl<'a> Worktree<'a> {
    /// The worktree is `depth` names below `marker`.
    fn at(cwd: &'a str, marker: &str, depth: usize) -> Option<Worktree<'a>> {
        let start = cwd.replace('\\', "/").find(marker)?;
        let below = start + marker.len();
        let names: Vec<&str> = cwd[below..].split(['/', '\\']).take(depth).collect();
        if names.len() < depth {
            return None;
        }
        Some(Worktree {
            above: &cwd[..start],
            checkout: &cwd[..below + names.join("/").len()],
            names,
        })
    }
}

fn from_path(cwd: &str) -> Option<Project> {
    if let Some(worktree) = INNER_WORKTREES
        .iter()
        .find_map(|marker| Worktree::at(cwd, marker, 1))
    {
        return Some(Project {
            name: last_name(worktree.above).into(),
            checkout: worktree.checkout.into(),
            repository: Some(worktree.above.into()),
            ..Project::default()
        });
    }
    OUTER_WORKTREES.iter().find_map(|&(marker, index)| {
        let worktree = Worktree::at(cwd, marker, 2)?;
        Some(Project {
            name: worktree.names[index].into(),
            repository_name: Some(worktree.names[index].into()),
            checkout: worktree.checkout.into(),
            ..Project::default()
        })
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
