//! A prompt and all that follows it.

use std::sync::Arc;

use minicbor::{Decode, Encode};
use xxhash_rust::xxh3::xxh3_64;

use super::fact::{Fact, Record};
use super::sites::{self, SiteIds};
use crate::event::{NoticeSource, Outcome, Site, Time};

/// A killed agent never ends its turn, and a command may run this long in silence.
const ABANDONED_AFTER: u64 = 10 * Time::MINUTE as u64;

/// A hash that stands for a turn's id within its session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
#[cbor(transparent)]
pub struct TurnKey(#[n(0)] pub i64);

impl TurnKey {
    pub fn of(id: &str) -> TurnKey {
        TurnKey(xxh3_64(id.as_bytes()) as i64)
    }
}

/// When and where something happened, which is what a filter asks.
#[derive(Clone, Debug, Encode, Decode)]
#[cbor(context_bound = "SiteIds")]
pub struct Moment {
    #[n(0)]
    pub time: Time,
    #[cbor(n(1), with = "sites")]
    pub site: Arc<Site>,
}

#[derive(Clone, Debug, Default, Encode, Decode)]
#[cbor(context_bound = "SiteIds")]
pub struct Turn {
    #[n(0)]
    pub id: String,
    #[n(1)]
    pub first_seq: u64,
    #[n(2)]
    pub last_seq: u64,
    #[n(3)]
    pub started: Time,
    /// The time of its latest event.
    #[n(4)]
    pub last: Time,
    /// Empty for a turn that a notification began, and for a sub-agent's.
    #[n(5)]
    pub prompts: Vec<Moment>,
    /// The start of its first prompt.
    #[n(6)]
    pub preview: Option<String>,
    #[n(7)]
    pub is_slash_command: bool,
    #[n(8)]
    pub has_requests: bool,
    /// Whether the model did anything. A local command, such as `/clear`, asks it nothing.
    #[n(9)]
    pub has_answer: bool,
    /// Whether the latest thing said or done is a reply.
    #[n(10)]
    pub ends_in_reply: bool,
    /// Whether a hook said that it is over.
    #[n(11)]
    pub is_stopped: bool,
    /// Its end, where the transcript marks one.
    #[n(12)]
    pub ended: Option<Moment>,
    #[n(13)]
    pub outcome: Option<Outcome>,
    #[n(14)]
    pub duration_ms: Option<u64>,
    /// What began it, if that was no prompt.
    #[n(15)]
    pub trigger: Option<Trigger>,
}

/// The notice that began a turn.
#[derive(Clone, Copy, Debug, Encode, Decode)]
pub struct Trigger {
    #[n(0)]
    pub source: NoticeSource,
    /// For a background task, the turn that started it.
    #[n(1)]
    pub task_turn: Option<TurnKey>,
}

/// Whether a turn is over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TurnState {
    /// It waits for the model or for a tool.
    Working,
    /// Its last word is a reply. That may be its end, which some agents never mark.
    Replied,
    Ended,
    /// It has no end, and has been silent for too long to go on.
    Abandoned,
}

impl Turn {
    pub(super) fn new(id: &str, first: Record) -> Turn {
        Turn {
            id: id.to_owned(),
            first_seq: first.seq,
            started: first.time,
            last: first.time,
            ..Turn::default()
        }
    }

    pub fn key(&self) -> TurnKey {
        TurnKey::of(&self.id)
    }

    /// Its state after so many milliseconds of silence.
    pub fn state(&self, silence_ms: u64) -> TurnState {
        if self.ended.is_some() || self.is_stopped {
            TurnState::Ended
        } else if silence_ms >= ABANDONED_AFTER {
            TurnState::Abandoned
        } else if self.ends_in_reply {
            TurnState::Replied
        } else {
            TurnState::Working
        }
    }

    pub(super) fn add(&mut self, record: Record) {
        if matches!(record.fact, Fact::Stop) {
            self.is_stopped = true;
            return;
        }
        self.last_seq = record.seq;
        self.started = self.started.min(record.time);
        self.last = self.last.max(record.time);
        let moment = || Moment {
            time: record.time,
            site: record.context.site.clone(),
        };
        match record.fact {
            Fact::Prompt(prompt) => {
                self.prompts.push(moment());
                self.ends_in_reply = false;
                if self.preview.is_none() {
                    self.preview.clone_from(&prompt.preview);
                    self.is_slash_command = prompt.slash_command.is_some();
                }
            }
            Fact::Notice(notice) if notice.begins_turn => {
                self.trigger = Some(Trigger {
                    source: notice.source,
                    task_turn: notice.task_turn_id.as_deref().map(TurnKey::of),
                });
            }
            Fact::Reply | Fact::Call { .. } => {
                self.has_answer = true;
                self.ends_in_reply = matches!(record.fact, Fact::Reply);
            }
            Fact::Result => self.ends_in_reply = false,
            Fact::Request(_) => {
                self.has_answer = true;
                self.has_requests = true;
            }
            Fact::End(end) => {
                self.ended = Some(moment());
                self.outcome = Some(end.outcome);
                self.duration_ms = end.duration_ms;
            }
            Fact::Session(_)
            | Fact::Notice(_)
            | Fact::Stop
            | Fact::Hook
            | Fact::Compaction
            | Fact::Skill
            | Fact::Other => {}
        }
    }
}
