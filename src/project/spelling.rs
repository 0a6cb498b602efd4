//! Tells whether a path lies in a folder, however each is spelled.
//!
//! One session can name a folder as `C:\Shop`, `c:/shop`, `/c/shop` and `/mnt/c/shop`, and its
//! transcript can be read on any system.

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

pub const SEPARATORS: [char; 2] = ['/', '\\'];

/// What a path starts from.
#[derive(PartialEq)]
enum Volume {
    /// A drive of Windows, by its letter in lower case.
    Drive(u8),
    Share,
    Root,
    Relative,
}

/// Splits a path into its volume and the rest.
fn split_volume(path: &str) -> (Volume, &str) {
    let path = path.strip_prefix(r"\\?\").unwrap_or(path);
    let drive = |letter: u8| Volume::Drive(letter.to_ascii_lowercase());
    let mounted = ["/mnt", "/cygdrive"]
        .iter()
        .find_map(|mount| path.strip_prefix(mount));
    let mounted = mounted.unwrap_or(path);
    if let [b'/', letter] | [b'/', letter, b'/', ..] = *mounted.as_bytes()
        && letter.is_ascii_alphabetic()
    {
        return (drive(letter), &mounted[2..]);
    }
    match *path.as_bytes() {
        [letter, b':', ..] if letter.is_ascii_alphabetic() => (drive(letter), &path[2..]),
        [b'\\', b'\\', ..] => match first_name(path) {
            // The name of a distribution follows.
            Some(("wsl$" | "wsl.localhost", rest)) => {
                (Volume::Root, first_name(rest).map_or("", |(_, rest)| rest))
            }
            _ => (Volume::Share, path),
        },
        [b'/', ..] => (Volume::Root, path),
        _ => (Volume::Relative, path),
    }
}

/// The first name of a path, and what follows it.
fn first_name(path: &str) -> Option<(&str, &str)> {
    let path = path.trim_start_matches(SEPARATORS);
    if path.is_empty() {
        return None;
    }
    Some(path.split_once(SEPARATORS).unwrap_or((path, "")))
}

/// Whether the path is on Windows or macOS, where case does not tell names apart.
fn ignores_case(path: &str) -> bool {
    match split_volume(path) {
        (Volume::Drive(_) | Volume::Share, _) => true,
        (Volume::Root, rest) => {
            first_name(rest).is_some_and(|(top, _)| matches!(top, "Users" | "Volumes"))
        }
        (Volume::Relative, _) => false,
    }
}

/// One spelling for all that name the same file where case is ignored.
pub fn folded(name: &str) -> String {
    name.to_lowercase().nfc().collect()
}

/// The part of `path` below `folder`, which is empty for the folder itself.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if let Some(rest) = path.strip_prefix(folder)
        && (rest.is_empty() || rest.starts_with(SEPARATORS))
    {
        return Some(rest.trim_start_matches(SEPARATORS));
    }
    let is_lenient = ignores_case(path) || ignores_case(folder);
    let (volume, mut rest) = split_volume(path);
    let (folder_volume, mut wanted) = split_volume(folder);
    if volume != folder_volume {
        return None;
    }
    while let Some((wanted_name, after_wanted)) = first_name(wanted) {
        let (name, after) = first_name(rest)?;
        if name != wanted_name && !(is_lenient && folded(name) == folded(wanted_name)) {
            return None;
        }
        rest = after;
        wanted = after_wanted;
    }
    Some(rest.trim_start_matches(SEPARATORS))
}

pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || below(path, folder).is_some()
}

/// Gives all names that differ only in case the spelling that was met first.
#[derive(Default)]
pub struct Spellings<'a> {
    by_name: HashMap<&'a str, &'a str>,
    by_folded: HashMap<String, &'a str>,
}

impl<'a> Spellings<'a> {
    pub fn usual(&mut self, name: &'a str) -> &'a str {
        let first = || *self.by_folded.entry(folded(name)).or_insert(name);
        self.by_name.entry(name).or_insert_with(first)
    }
}
