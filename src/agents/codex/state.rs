//! What the parser remembers between lines. The files beside this one give it its methods.

use serde::{Deserialize, Serialize};

use super::meter::Meter;
use super::parent::ParentFile;
use super::untimed::UntimedEvents;
use crate::agents::calls::OpenCalls;
use crate::agents::context::ResolvedContext;
use crate::agents::parser::FileInfo;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CodexParser {
    /// Whether a record was read since the start of the file. Only the first names the thread.
    pub has_begun: bool,
    pub session: String,
    pub root: Option<String>,
    pub is_subagent: bool,
    pub version: String,
    pub cwd: String,
    pub start: String,
    /// Masked.
    pub branch: Option<String>,
    /// Without credentials.
    pub remote: Option<String>,
    /// The latest time that a line gave.
    pub time_ms: i64,
    /// The file's own time while it stands in for that, and else 0.
    pub file_time_ms: i64,
    pub ids_at_time: TimedCounts,
    pub untimed: UntimedEvents,
    /// Version 0.29 has no wrapper, no times, and tells the folder only in a message.
    pub is_bare: bool,
    pub is_announced: bool,
    /// Whether the file is the index of titles, and no rollout.
    pub is_title_index: bool,
    pub replayed: Option<ReplayedHistory>,
    /// Whether the lines are another agent's conversation, which Codex has imported.
    pub is_in_import: bool,
    /// A hash of the latest goal's objective.
    pub goal: u64,
    /// A hash of the latest reply, still escaped.
    pub reply: u64,
    pub turn: Option<Turn>,
    pub review: Option<Review>,
    pub meter: Meter,
    pub calls: OpenCalls,
    pub processes: Processes,
    #[serde(skip)]
    pub file: FileInfo,
    #[serde(skip)]
    pub context: Option<ResolvedContext>,
}

/// The events that have no id of their own in a rollout. The numbers are part of their ids.
#[derive(Clone, Copy)]
pub enum Timed {
    Prompt = 0,
    Reply = 1,
    Search = 2,
    Compaction = 3,
}

/// How many events of each such kind took their id from the latest time.
#[derive(Default, Serialize, Deserialize)]
pub struct TimedCounts {
    pub prompts: u64,
    pub replies: u64,
    pub searches: u64,
    pub compactions: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Turn {
    pub id: String,
    /// Up to 0.98 nothing marks a turn, so each prompt begins one.
    pub is_marked: bool,
    pub started_ms: i64,
    pub latest: Option<Activity>,
    /// A review ends without a last message, and so does a turn in which nobody asked anything.
    pub expects_reply: bool,
    pub ended: bool,
}

/// What a turn did last, and when.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Activity {
    Reply(i64),
    Work(i64),
}

/// A review that is running. Its own events are mirrored into this file.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Review {
    Announced,
    /// It was entered in what seemed to be a fork's copy, so its turn and prompt are still to be told.
    Unannounced,
}

/// Commands that are still running and sub-agents that were just started, each with its call's id.
#[derive(Default, Serialize, Deserialize)]
pub struct Processes {
    pub running: Vec<(i64, String)>,
    pub spawned: Option<(String, String)>,
}

/// The copy of a parent's history that a fork or a sub-agent opens with.
#[derive(Default, Serialize, Deserialize)]
pub struct ReplayedHistory {
    pub parent: String,
    /// A hash of every item since the header.
    pub chain: u64,
    /// The header's time.
    pub began_ms: i64,
    pub has_turn_ids: bool,
    pub is_in_turn: bool,
    /// Whether the opening context was written again, and time then passed, since the last request.
    pub reopened: bool,
    pub paused: bool,
    pub has_prompts: bool,
    /// Read when it is first needed.
    #[serde(skip)]
    pub parent_file: Option<ParentFile>,
}
