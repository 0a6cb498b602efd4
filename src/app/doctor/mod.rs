//! How argos itself is doing, as typed values: a [`Status`] at a glance, and an examination with [`Finding`]s.

mod checks;
mod drift;
mod hooks;

use serde::Serialize;

pub use checks::examine;

/// One area that was examined.
#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub what: String,
    pub fix: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Worth knowing, and no reason to fail a script.
    Note,
    /// A figure may be wrong, or data is not getting where it should.
    Problem,
}

impl From<crate::team::Finding> for Finding {
    fn from(finding: crate::team::Finding) -> Finding {
        problem(finding.problem, finding.fix)
    }
}

fn note(what: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding {
        severity: Severity::Note,
        what: what.into(),
        fix: fix.into(),
    }
}

fn problem(what: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding {
        severity: Severity::Problem,
        ..note(what, fix)
    }
}
