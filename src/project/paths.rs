//! Paths as agents write them, perhaps on another system.

use std::path::{Component, Path, PathBuf};

/// Resolves `.` and `..` without asking the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => {
                if !normal.pop() && !normal.has_root() {
                    normal.push(part);
                }
            }
            other => normal.push(other),
        }
    }
    normal
}

/// `path` as seen from `folder`.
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

/// Without symbolic links, as far as the path still exists.
pub fn real(path: &Path) -> PathBuf {
    let resolved = |above: &Path| {
        Some(
            above
                .canonicalize()
                .ok()?
                .join(path.strip_prefix(above).ok()?),
        )
    };
    let existing = path
        .ancestors()
        .filter(|above| above.is_absolute())
        .find_map(resolved);
    normalize(existing.as_deref().unwrap_or(path))
}

/// The folders without their symbolic links, where that differs.
pub fn resolved_folders(folders: &[&str]) -> Vec<String> {
    let mut resolved = Vec::new();
    for (index, folder) in folders.iter().enumerate() {
        if folders[..index].contains(folder) {
            continue;
        }
        let real = real(Path::new(folder));
        if real != Path::new(folder) {
            resolved.push(real.to_string_lossy().into_owned());
        }
    }
    resolved
}

/// The last part of a path or a remote, without `.git`.
pub(super) fn last_name(path: &str) -> &str {
    let name = path
        .rsplit(['/', '\\', ':'])
        .find(|name| !name.is_empty())
        .unwrap_or(path);
    name.strip_suffix(".git").unwrap_or(name)
}
