//! Which repository a folder belongs to. A worktree stands for its main checkout.

use std::path::{Path, PathBuf};

use super::project_file::ProjectFile;
use crate::model::Session;
use crate::project::{Project, real};

/// A folder, as an enrolment sees it.
pub struct Location {
    /// In a worktree, this is the same folder of the main checkout.
    pub folder: String,
    pub repository: Option<String>,
}

impl Location {
    /// Where a session began.
    pub fn of_session(session: &Session) -> Option<Location> {
        let checkout = session.origin.checkout.as_deref();
        let about = &session.about;
        match &session.origin.folders {
            Some(folders) => Some(location(
                &folders.cwd,
                checkout,
                folders.repository.as_deref(),
            )),
            None => Some(location(
                about.cwd.as_ref()?,
                checkout,
                about.repository.as_deref(),
            )),
        }
    }
}

/// The folder of the project file that holds at `cwd`. A worktree lacks one that is not committed yet.
pub fn project_file_folder(cwd: &Path) -> Option<PathBuf> {
    let in_main_checkout =
        || ProjectFile::folder_of(Path::new(&location_of(cwd).folder)).map(Path::to_owned);
    ProjectFile::folder_of(cwd)
        .map(Path::to_owned)
        .or_else(in_main_checkout)
}

/// The project file's folder or the repository, whichever is the nearer to `cwd`, in the main checkout.
pub fn folder_to_enrol(cwd: &Path) -> PathBuf {
    let project = Project::at(cwd);
    let checkout = project
        .repository
        .is_some()
        .then(|| Path::new(&project.checkout));
    let tops = checkout.into_iter().chain(ProjectFile::folder_of(cwd));
    real(Path::new(
        &location_of(tops.max_by_key(|top| top.as_os_str().len()).unwrap_or(cwd)).folder,
    ))
}

pub fn location_of(folder: &Path) -> Location {
    let project = Project::at(folder);
    location(
        &folder.to_string_lossy(),
        Some(&project.checkout),
        project.repository.as_deref(),
    )
}

/// Moves a folder of a worktree to its place in the main checkout.
fn location(cwd: &str, checkout: Option<&str>, repository: Option<&str>) -> Location {
    let moved = || Some(Path::new(repository?).join(Path::new(cwd).strip_prefix(checkout?).ok()?));
    let folder = moved().map_or(cwd.into(), |path| {
        crate::project::normalize(&path).to_string_lossy().into()
    });
    Location {
        folder,
        repository: repository.map(str::to_owned),
    }
}
