//! Finds a session's working folder, for which its file has only a hash.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;
use sha2::{Digest, Sha256};

use super::files;
use super::record::Registry;
use crate::agents::surroundings::Surroundings;
use crate::json::{self, Entries, Raw, Str};

/// These bound the search in a project whose sessions never spell out its folder.
const MAX_NEIGHBOURS: usize = 16;
const MAX_PATHS: usize = 500;
const MAX_PATH_BYTES: usize = 512;

/// An absolute path in a JSON string, with whatever follows it on its line.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)(?:[ "'(]|\\n)((?:/|[A-Za-z]:\\\\)(?:[^"\\]|\\\\)+)"#)
        .expect("the pattern is valid")
});

/// `record` is the one that is being read, and `hash` is the header's `projectHash`.
pub fn find(
    transcript: &Path,
    hash: &str,
    record: &[u8],
    surroundings: &dyn Surroundings,
) -> Option<String> {
    let chats = files::chats_folder(transcript)?;
    let project = chats.parent()?;
    marked(project, surroundings)
        .or_else(|| registered(project, hash, surroundings))
        .or_else(|| mentioned(hash, record))
        .or_else(|| {
            let sessions = surroundings.list(&files::root(chats.into(), 1));
            let neighbours = sessions.iter().take(MAX_NEIGHBOURS);
            neighbours
                .filter_map(|path| surroundings.read(path))
                .find_map(|bytes| mentioned(hash, &bytes))
        })
}

fn marked(project: &Path, surroundings: &dyn Surroundings) -> Option<String> {
    let bytes = surroundings.read(&project.join(".project_root"))?;
    let folder = str::from_utf8(json::without_bom(&bytes)).ok()?.trim();
    (!folder.is_empty()).then(|| folder.into())
}

/// Looks among the folders that the CLI was ever started in, or was told to trust.
fn registered(project: &Path, hash: &str, surroundings: &dyn Surroundings) -> Option<String> {
    let home = project.parent()?.parent()?;
    let read = |name| surroundings.read(&home.join(name)).unwrap_or_default();
    let registry = read("projects.json");
    let registry: Registry = Raw(json::without_bom(&registry)).parse();
    for (folder, slug) in registry.projects.0 {
        if project.ends_with(&*slug.text()) && !slug.is_empty() || has_hash(&folder.text(), hash) {
            return folder.owned();
        }
    }
    let trusted = read("trustedFolders.json");
    let trusted: Entries<Str> = Raw(json::without_bom(&trusted)).parse();
    let mut folders = trusted.0.iter().filter_map(|(folder, _)| folder.owned());
    folders.find(|folder| has_hash(folder, hash))
}

/// Tries the paths in a piece of JSON, and the folders above them.
fn mentioned(hash: &str, bytes: &[u8]) -> Option<String> {
    let mut tried = HashSet::new();
    for found in PATH.captures_iter(bytes).take(MAX_PATHS) {
        let path = Str(&found[1]).text();
        let ends = path.match_indices(['/', '\\']).map(|(at, _)| at);
        for end in ends.chain([path.len()]) {
            let folder = &path[..end];
            if end <= MAX_PATH_BYTES && tried.insert(folder.to_owned()) && has_hash(folder, hash) {
                return Some(folder.into());
            }
        }
    }
    None
}

fn has_hash(folder: &str, hash: &str) -> bool {
    let digest = Sha256::digest(folder);
    let digits: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    digits == hash
}
