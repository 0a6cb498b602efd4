//! What the `.git` folders on this disk say.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::paths::normalize;

/// A `.git` that is there, but does not tell which repository it belongs to.
#[derive(Clone, Debug, PartialEq)]
pub struct UnreadableGit {
    pub path: PathBuf,
    pub cause: String,
}

/// The top of the checkout or worktree that holds `cwd`.
pub(super) fn checkout_of(cwd: &Path) -> Option<&Path> {
    let home = std::env::home_dir();
    // A home folder under git holds dotfiles; it is not the project of everything below it.
    let may_be_top =
        |folder: &Path| folder.is_absolute() && (folder == cwd || Some(folder) != home.as_deref());
    cwd.ancestors()
        .find(|folder| may_be_top(folder) && has_git(folder))
}

pub(super) fn has_git(folder: &Path) -> bool {
    match folder.join(".git").symlink_metadata() {
        Ok(_) => true,
        Err(error) => error.kind() == ErrorKind::PermissionDenied && is_closed_to_owner(folder),
    }
}

/// Such a folder will open again, unlike another user's home that a copied transcript names.
fn is_closed_to_owner(folder: &Path) -> bool {
    folder.metadata().is_ok_and(|metadata| {
        cfg_select! {
            unix => std::os::unix::fs::MetadataExt::mode(&metadata) & 0o100 == 0,
            _ => metadata.is_dir(),
        }
    })
}

/// A worktree's `.git` is a file that points to `<repository>/.git/worktrees/<name>`.
pub(super) fn main_checkout(checkout: &Path) -> Result<PathBuf, UnreadableGit> {
    let path = checkout.join(".git");
    if path.is_dir() {
        return Ok(checkout.into());
    }
    let unreadable = |cause: String| UnreadableGit {
        path: path.clone(),
        cause,
    };
    let link = read_small_file(&path).map_err(|error| unreadable(error.to_string()))?;
    let target = link.strip_prefix("gitdir:").unwrap_or_default().trim();
    if target.is_empty() {
        return Err(unreadable("it names no repository".into()));
    }
    let git_dir = normalize(&checkout.join(target));
    let worktrees = git_dir
        .parent()
        .filter(|folder| folder.ends_with("worktrees"));
    let main = match worktrees.and_then(Path::parent) {
        Some(common) if common.ends_with(".git") || common.ends_with(".bare") => {
            common.parent().unwrap_or(checkout)
        }
        Some(bare) => bare,
        None => checkout,
    };
    Ok(main.into())
}

/// The worktrees that a repository has on record, whether or not they can be read.
pub fn worktrees_of(repository: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(repository.join(".git/worktrees")) else {
        return Vec::new();
    };
    let worktree = |entry: fs::DirEntry| {
        let link = read_small_file(&entry.path().join("gitdir")).ok()?;
        let git = normalize(&entry.path().join(link.trim()));
        Some(git.parent()?.to_owned())
    };
    entries.flatten().filter_map(worktree).collect()
}

pub(super) fn origin_of(repository: &Path) -> Option<String> {
    let config = read_small_file(&repository.join(".git/config")).ok()?;
    let (_, section) = config.split_once("[remote \"origin\"]")?;
    section
        .lines()
        .take_while(|line| !line.starts_with('['))
        .filter_map(|line| line.split_once('='))
        .find(|(key, _)| key.trim() == "url")
        .map(|(_, url)| url.trim().to_owned())
}

fn read_small_file(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() >= 1 << 20 {
        return Err(io::Error::other("it is not a small regular file"));
    }
    fs::read_to_string(path)
}
