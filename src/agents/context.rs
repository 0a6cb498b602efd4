//! Where a record happened: as its transcript says, and as events have it.

use std::sync::Arc;

use crate::event::{AgentName, Context, DedupScope};
use crate::project::{Project, Workplace};

/// What a transcript says about where its records happened.
#[derive(Clone, Copy)]
pub struct RawContext<'a> {
    pub agent: AgentName,
    pub session: &'a str,
    /// For a sub-agent, the session that a person started.
    pub root: Option<&'a str>,
    pub turn: Option<&'a str>,
    pub cwd: &'a str,
    /// The folder where the session began.
    pub start: &'a str,
    pub remote: Option<&'a str>,
    pub branch: Option<&'a str>,
}

impl<'a> RawContext<'a> {
    /// A session that is in the folder where it began, outside any turn.
    pub fn new(agent: AgentName, session: &'a str, cwd: &'a str) -> Self {
        RawContext {
            agent,
            session,
            root: None,
            turn: None,
            cwd,
            start: cwd,
            remote: None,
            branch: None,
        }
    }

    pub fn workplace(self) -> Workplace<'a> {
        Workplace {
            cwd: self.cwd,
            start: self.start,
            remote: self.remote,
            branch: self.branch,
        }
    }
}

/// A [`RawContext`] with its project, masked, and judged by the exclusion rule. Only an `Emitter`
/// makes one, and a parser keeps it for as long as nothing in it changes.
#[derive(Clone)]
pub struct ResolvedContext {
    pub(super) context: Arc<Context>,
    /// Not masked.
    pub(super) project: Arc<Project>,
    pub(super) is_allowed: bool,
    pub(super) scope: DedupScope,
}

impl ResolvedContext {
    pub fn session_id(&self) -> &str {
        &self.context.session_id
    }

    /// If not, what is emitted in it is dropped.
    pub fn is_allowed(&self) -> bool {
        self.is_allowed
    }

    /// The same for events that any other session may repeat, and for requests that can be revised.
    pub fn global(mut self) -> ResolvedContext {
        self.scope = DedupScope::Global;
        self
    }
}
