//! One project, for a reader that may see no other.

use crate::event::Site;
use crate::project::is_within;

/// A project by its names and its folders. A name alone would let its namesakes in.
#[derive(Clone)]
pub struct Boundary {
    pub names: Vec<String>,
    /// The top of each main checkout, or the folder itself outside a repository.
    pub tops: Vec<String>,
}

impl Boundary {
    pub fn holds(&self, site: &Site) -> bool {
        self.names.iter().any(|name| site.is_project(name))
            && Boundary::top_of(site).is_some_and(|top| self.has_top(top))
    }

    /// A folder below a top does not count: it may be a project of its own.
    pub fn has_top(&self, folder: &str) -> bool {
        let is_same = |top: &String| is_within(folder, top) && is_within(top, folder);
        self.tops.iter().any(is_same)
    }

    pub fn top_of(site: &Site) -> Option<&str> {
        let repository = site.folders.as_ref()?.repository.as_deref();
        repository.or(site.checkout.as_deref())
    }
}
