//! Which events to read.

use std::collections::HashSet;

use crate::event::{Kind, Time};

/// The default is all of them, without their long text.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Empty for every kind.
    pub kinds: Vec<Kind>,
    pub after_seq: u64,
    /// Inclusive.
    pub since: Option<Time>,
    /// Exclusive.
    pub until: Option<Time>,
    /// Whole session ids. A sub-agent is a session of its own.
    pub sessions: Option<HashSet<String>>,
    pub text: Text,
}

/// Whether events come with their long text.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Text {
    #[default]
    Without,
    With,
}

impl Selection {
    pub fn of(kinds: &[Kind]) -> Selection {
        Selection {
            kinds: kinds.to_vec(),
            ..Selection::default()
        }
    }

    /// Every event, with its text.
    pub fn everything() -> Selection {
        Selection {
            text: Text::With,
            ..Selection::default()
        }
    }

    pub(super) fn bounds(&self) -> [i64; 2] {
        [
            self.since.unwrap_or(Time::MIN).0,
            self.until.unwrap_or(Time::MAX).0,
        ]
    }

    pub(super) fn has_time(&self, time: Time) -> bool {
        self.since.is_none_or(|since| time >= since) && self.until.is_none_or(|until| time < until)
    }

    pub(super) fn has_kind(&self, kind: Kind) -> bool {
        self.kinds.is_empty() || self.kinds.contains(&kind)
    }

    pub(super) fn has_session(&self, id: &str) -> bool {
        self.sessions
            .as_ref()
            .is_none_or(|sessions| sessions.contains(id))
    }
}
