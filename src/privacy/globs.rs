//! The globs of `include` and `exclude`. Each names a folder and all below it, and a bare name
//! matches at any depth.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use globset::{Glob, GlobSet};
use unicode_normalization::UnicodeNormalization;

use crate::os::Home;
use crate::project;

/// Bounds the folders that one glob is looked up in.
const MAX_EXPANDED: usize = 1000;

/// Matches a folder only as it is spelled: a laxer `include` would let more in.
#[derive(Clone)]
pub struct Included(GlobSet);

impl Included {
    pub fn new(home: &Home, patterns: &[String]) -> Result<Included> {
        let glob = |pattern: &String| {
            as_written(home, pattern).with_context(|| format!("correct {pattern:?} in `include`"))
        };
        let globs: Vec<_> = patterns.iter().map(glob).collect::<Result<_>>()?;
        Ok(Included(GlobSet::new(globs)?))
    }

    pub fn is_everything(&self) -> bool {
        self.0.is_empty()
    }

    pub fn covers(&self, folder: &str) -> bool {
        covers(&self.0, folder)
    }
}

/// Matches every spelling of a folder: when in doubt, it excludes.
#[derive(Clone)]
pub struct Excluded {
    as_written: GlobSet,
    folded: GlobSet,
    /// The last part of each glob, folded.
    names: GlobSet,
}

impl Excluded {
    pub fn new(home: &Home, patterns: &[String]) -> Result<Excluded> {
        let mut written = Vec::new();
        let mut folded = Vec::new();
        let mut names = Vec::new();
        for pattern in patterns {
            // On Unix this takes a backslash as an escape. All that follows takes it as a separator.
            written.extend(as_written(home, pattern).ok());
            let slashed = pattern.replace('\\', "/");
            let path = home.expand(without_tail(&slashed));
            let spelling = fold(&path.to_string_lossy());
            folded.push(
                anchored(&spelling).with_context(|| format!("correct {pattern:?} in `exclude`"))?,
            );
            folded.push(anchored(&globset::escape(&spelling))?);
            for alias in aliases(&path) {
                folded.extend(anchored(&fold(&alias)).ok());
            }
            let name = spelling
                .rsplit('/')
                .find(|name| !name.trim_matches('*').is_empty());
            names.extend(name.and_then(|name| Glob::new(name).ok()));
        }
        Ok(Excluded {
            as_written: GlobSet::new(written)?,
            folded: GlobSet::new(folded)?,
            names: GlobSet::new(names)?,
        })
    }

    pub fn is_nothing(&self) -> bool {
        self.folded.is_empty()
    }

    pub fn covers(&self, folder: &str) -> bool {
        !self.is_nothing()
            && (covers(&self.as_written, folder) || covers(&self.folded, &fold(folder)))
    }

    /// For a worktree that is gone, the name of its repository is all there is to go by.
    pub fn covers_name(&self, name: &str) -> bool {
        !self.is_nothing() && self.names.is_match(fold(name))
    }
}

fn covers(set: &GlobSet, folder: &str) -> bool {
    Path::new(folder)
        .ancestors()
        .any(|above| set.is_match(above))
}

fn without_tail(pattern: &str) -> &str {
    let pattern = pattern.trim_end_matches('/');
    let folder = pattern.strip_suffix("/**").unwrap_or(pattern);
    if folder.is_empty() { "/" } else { folder }
}

fn as_written(home: &Home, pattern: &str) -> Result<Glob, globset::Error> {
    match pattern {
        "" => anchored(""),
        _ => anchored(without_tail(&home.expand(pattern).to_string_lossy())),
    }
}

fn anchored(pattern: &str) -> Result<Glob, globset::Error> {
    if Path::new(pattern).has_root() {
        Glob::new(pattern)
    } else {
        Glob::new(&format!("**/{pattern}"))
    }
}

/// One spelling for all that may name the same folder on some system: lower case, NFC, single
/// slashes, and `/c/work` for `C:\work`, `/mnt/c/work` and `/cygdrive/c/work`.
fn fold(path: &str) -> String {
    let upper = path.nfd().flat_map(char::to_uppercase);
    let lower: String = upper.flat_map(char::to_lowercase).nfc().collect();
    let slashed = lower.replace('\\', "/");
    let plain = slashed
        .strip_prefix("//?/unc")
        .or(slashed.strip_prefix("//?/"))
        .unwrap_or(&slashed);
    let mut has_root = plain.starts_with('/');
    let mut names = Vec::new();
    for name in plain.split('/') {
        match name.as_bytes() {
            b"" | b"." => {}
            b".." => drop(names.pop()),
            [b'a'..=b'z', b':'] if names.is_empty() => {
                has_root = true;
                names.push(&name[..1]);
            }
            [b'a'..=b'z'] if has_root && matches!(names[..], ["mnt" | "cygdrive"]) => {
                names[0] = name
            }
            _ => names.push(name),
        }
    }
    format!("{}{}", if has_root { "/" } else { "" }, names.join("/"))
}

fn is_wild(name: &str) -> bool {
    name.contains(['*', '?', '[', '{'])
}

/// Further globs for what a glob names on this disk: where its links lead, and its worktrees.
fn aliases(glob: &Path) -> Vec<String> {
    if !glob.is_absolute() {
        return Vec::new();
    }
    let escaped = |path: &Path| globset::escape(&path.to_string_lossy());
    let mut aliases = Vec::new();
    let plain = glob
        .ancestors()
        .find(|above| !is_wild(&above.to_string_lossy()));
    if let Some(plain) = plain
        && let Ok(rest) = glob.strip_prefix(plain)
    {
        aliases.push(format!(
            "{}/{}",
            escaped(&project::real(plain)),
            rest.display()
        ));
    }
    for folder in expand(glob) {
        aliases.push(escaped(&project::real(&folder)));
        aliases.extend(
            project::worktrees_of(&folder)
                .iter()
                .map(|worktree| escaped(worktree)),
        );
    }
    aliases
}

/// The folders that a glob names, with each wildcard standing for one level.
fn expand(glob: &Path) -> Vec<PathBuf> {
    let mut folders = vec![PathBuf::new()];
    for part in glob.components() {
        let name = part.as_os_str().to_string_lossy();
        let mut below = Vec::new();
        for folder in folders {
            let exact = folder.join(part);
            if exact.exists() {
                below.push(exact);
            } else {
                below.extend(matching_entries(&folder, &name));
            }
        }
        below.truncate(MAX_EXPANDED);
        folders = below;
    }
    folders
}

fn matching_entries(folder: &Path, name: &str) -> Vec<PathBuf> {
    let Ok(glob) = Glob::new(&fold(name)) else {
        return Vec::new();
    };
    let matcher = glob.compile_matcher();
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| matcher.is_match(fold(&entry.file_name().to_string_lossy())))
        .map(|entry| entry.path())
        .collect()
}
