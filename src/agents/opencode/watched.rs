//! The few messages that may still change. No index tells which rows were rewritten.

use rusqlite::{Connection, Result};
use serde::{Deserialize, Serialize};

use super::bundle::Bundle;
use super::tables::{self, MessageRow};
use crate::event::Time;

/// A killed agent leaves messages that never finish; the oldest make room.
const MAX_UNFINISHED: usize = 64;
/// A session's last message is watched for the title, which can come after the answer.
const MAX_FINISHED: usize = 8;

/// The one that changed last is last.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Watched(Vec<Entry>);

#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    id: String,
    session_id: String,
    stage: Stage,
    /// Absent until the end of the page that read it.
    fingerprint: Option<u64>,
    abandoned_at_ms: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Stage {
    /// A user's message, whose parts are written after it.
    Unanswered,
    Answering,
    Finished,
}

impl Watched {
    pub fn note(&mut self, row: &MessageRow, bundle: &Bundle) {
        let stage = if bundle.is_finished {
            Stage::Finished
        } else if bundle.answers.is_some() {
            Stage::Answering
        } else {
            Stage::Unanswered
        };
        self.0.retain(|entry| {
            let is_answered = bundle.answers.as_ref() == Some(&entry.id);
            let is_overtaken = entry.stage == Stage::Finished && entry.session_id == row.session_id;
            entry.id != row.object.id && !is_answered && !is_overtaken
        });
        self.0.push(Entry {
            id: row.object.id.clone(),
            session_id: row.session_id.clone(),
            stage,
            fingerprint: None,
            abandoned_at_ms: bundle.abandoned_at.map(|time| time.0),
        });
        self.trim(stage);
    }

    fn trim(&mut self, stage: Stage) {
        let limit = match stage {
            Stage::Unanswered | Stage::Answering => MAX_UNFINISHED,
            Stage::Finished => MAX_FINISHED,
        };
        let is_alike = |entry: &Entry| entry.stage == stage;
        if self.0.iter().filter(|entry| is_alike(entry)).count() > limit
            && let Some(oldest) = self.0.iter().position(is_alike)
        {
            self.0.remove(oldest);
        }
    }

    /// Must run in the transaction that read the messages.
    pub fn take_fingerprints(&mut self, db: &Connection) -> Result<()> {
        for entry in &mut self.0 {
            if entry.fingerprint.is_none() {
                entry.fingerprint = tables::fingerprint(db, &entry.id)?;
            }
        }
        Ok(())
    }

    /// The ids of those that must be read again.
    pub fn changed(&mut self, db: &Connection) -> Result<Vec<String>> {
        let now = Time::now().0;
        let mut changed = Vec::new();
        for entry in std::mem::take(&mut self.0) {
            let Some(fingerprint) = tables::fingerprint(db, &entry.id)? else {
                continue;
            };
            let is_given_up = entry.stage == Stage::Answering
                && entry.abandoned_at_ms.is_some_and(|time| time <= now);
            if is_given_up || entry.fingerprint != Some(fingerprint) {
                changed.push(entry.id.clone());
            }
            self.0.push(entry);
        }
        Ok(changed)
    }
}
