//! Something that is wrong, with what to do about it.

use serde::Serialize;

/// A finding of `doctor` or `status`, a line of a log, or an error that knows its next step.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, thiserror::Error)]
#[error("{what}. {fix}")]
pub struct Diagnostic {
    pub severity: Severity,
    /// Names the file and the cause. It starts in lower case, and has no full stop.
    pub what: String,
    /// A sentence without its full stop.
    pub fix: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Worth knowing, and no reason to fail a script.
    Note,
    /// A figure may be wrong, or data is not getting where it should.
    Problem,
}

impl Diagnostic {
    pub fn note(what: impl Into<String>, fix: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Note,
            ..Diagnostic::problem(what, fix)
        }
    }

    pub fn problem(what: impl Into<String>, fix: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Problem,
            what: what.into(),
            fix: fix.into(),
        }
    }

    /// The diagnostic inside an error, after the error's context. `usual_fix` is for an error
    /// that has none.
    pub fn of(error: &anyhow::Error, usual_fix: &str) -> Diagnostic {
        let mut causes = Vec::new();
        for cause in error.chain() {
            if let Some(inner) = cause.downcast_ref::<Diagnostic>() {
                causes.push(inner.what.clone());
                return Diagnostic::problem(causes.join(": "), &inner.fix);
            }
            causes.push(cause.to_string());
        }
        Diagnostic::problem(causes.join(": "), usual_fix)
    }
}
