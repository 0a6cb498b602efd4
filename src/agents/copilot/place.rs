//! Where a session works, and the context that its events get there.

use serde::{Deserialize, Serialize};

use super::files::NAME;
use super::record::Location;
use crate::agents::context::{RawContext, ResolvedContext};
use crate::agents::emitter::Emitter;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Place {
    pub cwd: String,
    /// Masked.
    pub branch: Option<String>,
}

impl Place {
    pub fn of(location: &Location, out: &Emitter) -> Place {
        Place {
            cwd: location.cwd.text().into(),
            branch: location.branch.owned().map(|name| out.masked_name(name)),
        }
    }
}

/// The session that a person started, or one of its sub-agents.
#[derive(Clone, Copy)]
pub struct Thread<'a> {
    pub session: &'a str,
    /// Empty for the session itself.
    pub agent: &'a str,
    /// The folder where the session began.
    pub start: &'a str,
}

impl Thread<'_> {
    pub fn context(self, place: &Place, turn: Option<&str>, out: &mut Emitter) -> ResolvedContext {
        let raw = RawContext {
            turn,
            start: self.start,
            branch: place.branch.as_deref(),
            ..RawContext::new(NAME, self.session, &place.cwd)
        };
        if self.agent.is_empty() {
            return out.resolve(raw);
        }
        out.resolve(RawContext {
            session: &subagent_session_id(self.session, self.agent),
            root: Some(self.session),
            ..raw
        })
    }
}

pub fn subagent_session_id(session: &str, agent: &str) -> String {
    format!("{session}:{agent}")
}
