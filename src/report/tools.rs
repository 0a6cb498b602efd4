//! How often tools, skills and commands were used, how often they failed, and how long they took.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;
use serde::Serialize;
use strum::{EnumCount, VariantArray};

use super::command;
use super::filter::Filter;
use super::label::TurnLabel;
use super::reports::Reports;
use crate::event::{Body, Context, Kind, Time};
use crate::model::{CallEnd, JoinedCall};

/// What a use counts as.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    EnumCount,
    VariantArray,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ToolKind {
    Tool,
    Command,
    Skill,
    Slash,
    Subagent,
    Mcp,
}

impl ToolKind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Serialize)]
pub struct Tool {
    pub kind: ToolKind,
    pub name: String,
    pub calls: u64,
    pub failed: u64,
    /// From 0 to 1.
    pub failure_rate: f64,
    pub median_ms: Option<u64>,
    pub p95_ms: Option<u64>,
}

/// One call, and the turn that made it.
#[derive(Serialize)]
pub struct Occurrence {
    pub seq: u64,
    pub time: Time,
    pub name: String,
    pub command: Option<String>,
    pub failed: bool,
    pub exit_code: Option<i64>,
    pub duration_ms: Option<u64>,
    pub project: Option<String>,
    #[serde(flatten)]
    pub turn: TurnLabel,
}

/// The latest calls of one name, and how many there are in all.
#[derive(Serialize)]
pub struct Occurrences {
    pub rows: Vec<Occurrence>,
    #[serde(skip)]
    pub count: usize,
}

/// Which calls to list.
pub struct WantedCalls<'a> {
    /// Empty for every kind.
    pub kinds: &'a [ToolKind],
    pub name: &'a str,
    pub only_failed: bool,
}

/// One use of a tool, a skill or a slash command.
struct ToolUse<'a> {
    seq: u64,
    time: Time,
    context: &'a Arc<Context>,
    /// Absent for what a person typed.
    call: Option<&'a JoinedCall>,
    /// What it counts as, and under which name.
    names: &'a [(ToolKind, Option<Cow<'a, str>>)],
}

impl ToolUse<'_> {
    fn names(&self) -> impl Iterator<Item = (ToolKind, &str)> {
        self.names
            .iter()
            .filter_map(|(kind, name)| Some((*kind, name.as_deref()?)))
    }

    /// As a tool, a call ends with its own result, even if its command runs on.
    fn end_as(&self, kind: ToolKind) -> Option<CallEnd> {
        let joined = self.call?;
        if kind == ToolKind::Tool {
            joined.end
        } else {
            joined.final_end()
        }
    }
}

#[derive(Default)]
struct Counts {
    calls: u64,
    failed: u64,
    durations: Vec<u64>,
}

/// A use that may be among the latest.
struct Candidate {
    seq: u64,
    time: Time,
    context: Arc<Context>,
    name: String,
    command: Option<String>,
    end: Option<CallEnd>,
}

impl Reports {
    fn each_use(&self, filter: &Filter, mut each: impl FnMut(ToolUse)) -> Result<()> {
        self.each_call(filter, |joined| {
            let call = &joined.call;
            each(ToolUse {
                seq: joined.seq,
                time: joined.time,
                context: &joined.context,
                call: Some(&joined),
                names: &[
                    (ToolKind::Tool, Some(Cow::from(&call.name))),
                    (
                        ToolKind::Command,
                        call.command.as_deref().and_then(command::name),
                    ),
                    (ToolKind::Skill, call.skill.as_deref().map(Cow::from)),
                    (
                        ToolKind::Subagent,
                        call.subagent_type.as_deref().map(Cow::from),
                    ),
                    (ToolKind::Mcp, call.mcp_server.as_deref().map(Cow::from)),
                ],
            });
        })?;
        self.each_event(filter, &[Kind::Skill, Kind::Prompt], |event| {
            let name = match event.body {
                Body::Skill(skill) => (ToolKind::Skill, Some(skill.name.into())),
                Body::Prompt(prompt) => (
                    ToolKind::Slash,
                    prompt.slash_command.map(|name| format!("/{name}").into()),
                ),
                _ => return,
            };
            each(ToolUse {
                seq: event.seq,
                time: event.time,
                context: &event.context,
                call: None,
                names: &[name],
            });
        })
    }

    /// Kind by kind, the most used first; among shell commands, those that fail most.
    pub fn tools(&self, filter: &Filter) -> Result<Vec<Tool>> {
        let mut by_kind: [HashMap<String, Counts>; ToolKind::COUNT] = Default::default();
        self.each_use(filter, |one| {
            for (kind, name) in one.names() {
                let by_name = &mut by_kind[kind as usize];
                let counts = match by_name.get_mut(name) {
                    Some(counts) => counts,
                    None => by_name.entry(name.to_owned()).or_default(),
                };
                counts.calls += 1;
                if let Some(end) = one.end_as(kind) {
                    counts.failed += u64::from(end.failed);
                    counts.durations.extend(end.duration_ms);
                }
            }
        })?;
        let mut tools = Vec::new();
        for (&kind, by_name) in ToolKind::VARIANTS.iter().zip(by_kind) {
            tools.extend(
                by_name
                    .into_iter()
                    .map(|(name, counts)| counts.row(kind, name)),
            );
        }
        tools.sort_by_cached_key(|tool| {
            let failures = if tool.kind == ToolKind::Command {
                tool.failed
            } else {
                0
            };
            (
                tool.kind,
                Reverse((failures, tool.calls)),
                tool.name.clone(),
            )
        });
        Ok(tools)
    }

    pub fn occurrences(
        &self,
        filter: &Filter,
        wanted: &WantedCalls,
        limit: usize,
    ) -> Result<Occurrences> {
        let keep_latest = |candidates: &mut Vec<Candidate>| {
            candidates.sort_by_key(|candidate| Reverse((candidate.time, candidate.seq)));
            candidates.truncate(limit);
        };
        let mut candidates = Vec::new();
        let mut count = 0;
        self.each_use(filter, |one| {
            let Some(candidate) = wanted.candidate(&one) else {
                return;
            };
            count += 1;
            candidates.push(candidate);
            if candidates.len() / 2 > limit.max(1000) {
                keep_latest(&mut candidates);
            }
        })?;
        keep_latest(&mut candidates);
        let labels = self.labels(candidates.iter().map(|one| (&*one.context, one.time)))?;
        let rows = candidates
            .into_iter()
            .zip(labels)
            .map(|(one, turn)| Occurrence {
                seq: one.seq,
                time: one.time,
                name: one.name,
                command: one.command,
                failed: one.end.is_some_and(|end| end.failed),
                exit_code: one.end.and_then(|end| end.exit_code),
                duration_ms: one.end.and_then(|end| end.duration_ms),
                project: one.context.site.project.clone(),
                turn,
            });
        Ok(Occurrences {
            rows: rows.collect(),
            count,
        })
    }
}

impl WantedCalls<'_> {
    fn candidate(&self, one: &ToolUse) -> Option<Candidate> {
        let is_wanted = |&(kind, name): &(ToolKind, &str)| {
            name == self.name && (self.kinds.is_empty() || self.kinds.contains(&kind))
        };
        let (kind, name) = one.names().find(is_wanted)?;
        let end = one.end_as(kind);
        if self.only_failed && !end.is_some_and(|end| end.failed) {
            return None;
        }
        let call = one.call.map(|joined| &joined.call);
        Some(Candidate {
            seq: one.seq,
            time: one.time,
            context: one.context.clone(),
            name: call.map_or(name, |call| &call.name).to_owned(),
            command: call.and_then(|call| call.command.clone()),
            end,
        })
    }
}

impl Counts {
    /// By nearest rank, so that it is a duration that a call had.
    fn percentile(&mut self, percent: usize) -> Option<u64> {
        let rank = (self.durations.len() * percent)
            .div_ceil(100)
            .checked_sub(1)?;
        Some(*self.durations.select_nth_unstable(rank).1)
    }

    fn row(mut self, kind: ToolKind, name: String) -> Tool {
        Tool {
            kind,
            name,
            calls: self.calls,
            failed: self.failed,
            failure_rate: self.failed as f64 / self.calls as f64,
            median_ms: self.percentile(50),
            p95_ms: self.percentile(95),
        }
    }
}
