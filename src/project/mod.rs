//! Tells which project a working folder belongs to, also when the folder is gone.

use std::fs;
use std::path::{Path, PathBuf};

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
        let mut project = from_path(cwd)
            .or_else(|| from_disk(Path::new(cwd)))
            .unwrap_or_else(|| {
                let folder = if !start.is_empty() && Path::new(cwd).starts_with(start) {
                    start
                } else {
                    cwd
                };
                Project {
                    name: last_name(folder).into(),
                    checkout: folder.into(),
                    ..Project::default()
                }
            });
        if let Some(on_disk) = project
            .repository
            .is_none()
            .then(|| from_disk(Path::new(&project.checkout)))
            .flatten()
        {
            project = on_disk;
        }
        let configured = || origin_of(Path::new(project.repository.as_ref()?));
        project.remote = remote
            .map(str::to_owned)
            .or_else(configured)
            .map(|url| without_credentials(&url));
        // The remote is the one name that every clone and every deleted worktree agrees on.
        if let Some(name) = project
            .remote
            .as_deref()
            .map(last_name)
            .filter(|name| !name.is_empty())
        {
            project.name = name.into();
        }
        project
    }
}

fn last_name(path: &str) -> &str {
    let name = path
        .rsplit(['/', '\\', ':'])
        .find(|name| !name.is_empty())
        .unwrap_or(path);
    name.strip_suffix(".git").unwrap_or(name)
}

fn from_path(cwd: &str) -> Option<Project> {
    let slashed = cwd.replace('\\', "/");
    let split = |marker: &str, count: usize| {
        let (before, after) = slashed.split_once(marker)?;
        let names: Vec<&str> = after.split('/').take(count).collect();
        let checkout = cwd[..before.len() + marker.len() + names.join("/").len()].to_owned();
        (names.len() == count).then_some((&cwd[..before.len()], names, checkout))
    };
    let inner = INNER_WORKTREES
        .iter()
        .find_map(|marker| split(marker, 1))
        .map(|(repository, _, checkout)| Project {
            name: last_name(repository).into(),
            checkout,
            repository: Some(repository.into()),
            ..Project::default()
        });
    inner.or_else(|| {
        OUTER_WORKTREES.iter().find_map(|&(marker, index)| {
            split(marker, 2).map(|(_, names, checkout)| Project {
                name: names[index].into(),
                repository_name: Some(names[index].into()),
                checkout,
                ..Project::default()
            })
        })
    })
}

fn from_disk(cwd: &Path) -> Option<Project> {
    let home = std::env::home_dir();
    // A home folder under git holds dotfiles; it is not the project of everything below it.
    let mut folders = cwd.ancestors().filter(|&folder| {
        folder.is_absolute() && (folder == cwd || Some(folder) != home.as_deref())
    });
    let checkout = folders.find(|folder| folder.join(".git").exists())?;
    let repository = main_checkout(checkout).to_string_lossy().into_owned();
    Some(Project {
        name: last_name(&repository).into(),
        checkout: checkout.to_string_lossy().into(),
        repository: Some(repository),
        ..Project::default()
    })
}

/// A worktree's `.git` is a file that points to `<repository>/.git/worktrees/<name>`.
fn main_checkout(checkout: &Path) -> PathBuf {
    let common_dir = || {
        let link = read_small_file(&checkout.join(".git"))?;
        let git_dir = normalize(&checkout.join(link.strip_prefix("gitdir:")?.trim()));
        Some(
            git_dir
                .parent()
                .filter(|folder| folder.ends_with("worktrees"))?
                .parent()?
                .to_owned(),
        )
    };
    match common_dir() {
        Some(common) if common.ends_with(".git") || common.ends_with(".bare") => {
            common.parent().unwrap_or(checkout).into()
        }
        Some(bare) => bare,
        None => checkout.into(),
    }
}

fn origin_of(repository: &Path) -> Option<String> {
    let config = read_small_file(&repository.join(".git/config"))?;
    let section = config
        .split_once("[remote \"origin\"]")?
        .1
        .lines()
        .take_while(|line| !line.starts_with('['));
    section
        .filter_map(|line| line.split_once('='))
        .find(|(key, _)| key.trim() == "url")
        .map(|(_, url)| url.trim().to_owned())
}

fn read_small_file(path: &Path) -> Option<String> {
    fs::metadata(path)
        .ok()
        .filter(|metadata| metadata.is_file() && metadata.len() < 1 << 20)?;
    fs::read_to_string(path).ok()
}

fn without_credentials(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or(url);
    match url.split_once("://") {
        Some((scheme, rest)) => format!(
            "{scheme}://{}",
            rest.rsplit_once('@').map_or(rest, |(_, place)| place)
        ),
        None => url.into(),
    }
}

/// Resolves `.` and `..` without asking the disk.
pub fn normalize(path: &Path) -> PathBuf {
    use std::path::Component::{CurDir, ParentDir};
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            CurDir => {}
            ParentDir if normal.pop() || normal.has_root() => {}
            other => normal.push(other),
        }
    }
    normal
}

/// `path` as seen from `folder`, both as an agent wrote them, perhaps on another system.
pub fn resolve(folder: &str, path: &str) -> String {
    let has_drive = matches!(
        path.as_bytes(),
        [_, b':', b'\\' | b'/', ..] | [b'\\', b'\\', ..]
    );
    if has_drive || path.starts_with('/') && !path.contains("/.") {
        return path.into();
    }
    normalize(&Path::new(folder).join(path))
        .to_string_lossy()
        .into_owned()
}
