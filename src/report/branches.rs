//! The branches that a filter asks for.

use anyhow::{Result, anyhow};
use globset::{GlobBuilder, GlobMatcher};

/// A branch's name, or a glob such as `feat/*`, in any case.
#[derive(Clone, Debug)]
pub struct BranchPattern {
    pub text: String,
    glob: Option<GlobMatcher>,
}

impl BranchPattern {
    pub fn new(text: &str) -> Result<BranchPattern> {
        let mut glob = None;
        if text.contains(['*', '?', '[', '{']) {
            let built = GlobBuilder::new(text).case_insensitive(true).build();
            let built = built.map_err(|error| {
                anyhow!(
                    "{text:?} is not a glob: {}. Write one such as 'feat/*'",
                    error.kind()
                )
            })?;
            glob = Some(built.compile_matcher());
        }
        Ok(BranchPattern {
            text: text.to_owned(),
            glob,
        })
    }

    pub fn is_glob(&self) -> bool {
        self.glob.is_some()
    }

    /// No glob matches the lack of a branch.
    pub fn matches(&self, branch: Option<&str>) -> bool {
        let by_glob = self.glob.as_ref().zip(branch);
        self.text
            .eq_ignore_ascii_case(branch.unwrap_or(crate::event::NONE))
            || by_glob.is_some_and(|(glob, branch)| glob.is_match(branch))
    }
}
