//! Takes one file's part out of what a call changes.

use crate::project::SEPARATORS;

const FILE_HEADERS: [&str; 3] = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];
const MOVE_HEADER: &str = "*** Move to: ";
const END: &str = "*** End Patch";

/// What a patch says under the header of one file.
struct Section<'a> {
    path: &'a str,
    lines: Vec<&'a str>,
}

/// The lines of `diff` that are about the file at the absolute `path`. A diff that names no file
/// is all about it.
pub fn part_about(diff: &str, path: &str) -> String {
    let sections = sections(diff);
    if sections.is_empty() {
        return diff.to_owned();
    }
    // Both `a.rs` and `src/a.rs` can be the end of the path.
    let named = sections.iter().map(|section| section.path);
    let best = named.max_by_key(|named| shared_names(path, named));
    let best = best.filter(|named| shared_names(path, named) > 0);
    sections
        .iter()
        .filter(|section| Some(section.path) == best)
        .flat_map(|section| &section.lines)
        .flat_map(|line| [line, "\n"])
        .collect()
}

fn sections(diff: &str) -> Vec<Section<'_>> {
    let mut sections: Vec<Section> = Vec::new();
    let mut in_patch = false;
    for line in diff.lines() {
        let mut headers = FILE_HEADERS.iter();
        if let Some(path) = headers.find_map(|header| line.strip_prefix(header)) {
            in_patch = true;
            sections.push(Section {
                path: path.trim(),
                lines: Vec::new(),
            });
        } else if line.starts_with(END) {
            in_patch = false;
        } else if in_patch && let Some(section) = sections.last_mut() {
            if let Some(target) = line.strip_prefix(MOVE_HEADER) {
                section.path = target.trim();
            } else if line.starts_with(['+', '-', ' ']) {
                section.lines.push(line);
            }
        }
    }
    sections
}

/// How many names `end` has, or 0 if `path` does not end with them.
fn shared_names(path: &str, end: &str) -> usize {
    let mut names = path.rsplit(SEPARATORS);
    let mut shared = 0;
    for name in end.rsplit(SEPARATORS) {
        if matches!(name, "" | "." | "..") {
            continue;
        }
        if names.next() != Some(name) {
            return 0;
        }
        shared += 1;
    }
    shared
}
