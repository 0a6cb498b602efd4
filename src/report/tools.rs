//! How often tools, skills and commands were used, how often they failed, and how long they took.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use anyhow::Result;
use foldhash::HashMap;
use serde::Serialize;

use super::usage::Subject;
use super::uses::{End, Use};
use super::{Filter, Reports};
use crate::event::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Tool,
    Command,
    Skill,
    Slash,
    Subagent,
    Mcp,
}

impl Group {
    pub const ALL: [Group; 6] = [
        Group::Tool,
        Group::Command,
        Group::Skill,
        Group::Slash,
        Group::Subagent,
        Group::Mcp,
    ];

    pub fn name(self) -> &'static str {
        ["tool", "command", "skill", "slash", "subagent", "mcp"][self as usize]
    }

    pub fn label(self) -> &'static str {
        [
            "Tool",
            "Shell command",
            "Skill",
            "Slash command",
            "Sub-agent type",
            "MCP server",
        ][self as usize]
    }
}

#[derive(Serialize)]
pub struct Tool {
    pub kind: Group,
    pub name: String,
    pub calls: u64,
    pub failed: u64,
    /// From 0 to 1.
    pub failure_rate: f64,
    pub median_ms: Option<u64>,
    pub p95_ms: Option<u64>,
}

impl Tool {
    pub fn fails_often(&self) -> bool {
        self.failure_rate >= 0.1
    }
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
    pub turn: Subject,
}

impl Occurrence {
    pub fn failure(&self) -> Option<String> {
        super::call::failure(self.failed, self.exit_code)
    }
}

/// Which calls to list.
pub struct Wanted<'a> {
    pub group: Option<Group>,
    pub name: &'a str,
    pub only_failed: bool,
}

#[derive(Default)]
struct Tally {
    calls: u64,
    failed: u64,
    durations: Vec<u64>,
}

type Tallies = [HashMap<String, Tally>; 6];

impl Use<'_> {
    /// Every name that it counts under.
    fn groups(&self) -> impl Iterator<Item = (Group, &str)> {
        Group::ALL
            .into_iter()
            .zip(&self.names)
            .filter_map(|(group, name)| Some((group, name.as_deref()?)))
    }
}

impl Reports {
    /// Group by group, the most used first; among shell commands, those that fail most.
    pub fn tools(&self, filter: &Filter) -> Result<Vec<Tool>> {
        let count = |tallies: &mut Tallies, one: &Use| {
            for (group, name) in one.groups() {
                let (names, end) = (&mut tallies[group as usize], one.end_as(group));
                let tally = match names.get_mut(name) {
                    Some(tally) => tally,
                    None => names.entry(name.to_owned()).or_default(),
                };
                tally.calls += 1;
                tally.failed += u64::from(end.is_some_and(|end| end.failed));
                tally.durations.extend(end.and_then(|end| end.duration_ms));
            }
        };
        let merge = |all: &mut Tallies, more: Tallies| {
            for (names, more) in all.iter_mut().zip(more) {
                for (name, more) in more {
                    let tally = names.entry(name).or_default();
                    (tally.calls, tally.failed) =
                        (tally.calls + more.calls, tally.failed + more.failed);
                    tally.durations.extend(more.durations);
                }
            }
        };
        let groups = Group::ALL
            .into_iter()
            .zip(self.fold_uses(filter, count, merge)?);
        let mut tools: Vec<_> = groups
            .flat_map(|(kind, names)| {
                names
                    .into_iter()
                    .map(move |(name, tally)| tally.row(kind, name))
            })
            .collect();
        tools.sort_by_cached_key(|tool| {
            let failures = if tool.kind == Group::Command {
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

    /// The latest calls of one name, and how many there are in all.
    pub fn occurrences(
        &self,
        filter: &Filter,
        wanted: &Wanted,
        limit: usize,
    ) -> Result<(Vec<Occurrence>, usize)> {
        type Found = (Vec<(Use<'static>, Option<End>)>, usize);
        // Once there are enough, a call before the oldest of them is only counted.
        let floor = AtomicI64::new(i64::MIN);
        let add = |(found, count): &mut Found, one: &Use| {
            let named = one.groups().find(|&(group, name)| {
                wanted.group.is_none_or(|only| only == group) && name == wanted.name
            });
            let end = named
                .map(|(group, _)| one.end_as(group))
                .filter(|end| !wanted.only_failed || end.is_some_and(|end| end.failed));
            *count += usize::from(end.is_some());
            found.extend(
                end.filter(|_| one.spot.time.0 >= floor.load(Relaxed))
                    .map(|end| (one.owned(), end)),
            );
        };
        let keep_latest = |found: &mut Vec<(Use, Option<End>)>| {
            found.sort_by_cached_key(|(one, _)| Reverse((one.spot.time, one.seq)));
            found.truncate(limit);
        };
        let (mut found, count) = self.fold_uses(filter, add, |all: &mut Found, more| {
            all.0.extend(more.0);
            all.1 += more.1;
            if all.0.len() / 2 > limit {
                keep_latest(&mut all.0);
                floor.store(
                    all.0.last().map_or(i64::MAX, |(one, _)| one.spot.time.0),
                    Relaxed,
                );
            }
        })?;
        keep_latest(&mut found);
        let turns = self.subjects(found.iter().map(|(one, _)| &one.spot))?;
        let rows = found
            .into_iter()
            .zip(turns)
            .map(|((one, end), turn)| Occurrence {
                seq: one.seq,
                time: one.spot.time,
                name: one.names[Group::Tool as usize]
                    .as_deref()
                    .unwrap_or(wanted.name)
                    .to_owned(),
                command: one.command.map(Into::into),
                failed: end.is_some_and(|end| end.failed),
                exit_code: end.and_then(|end| end.exit_code),
                duration_ms: end.and_then(|end| end.duration_ms),
                project: one.spot.context.site.project.clone(),
                turn,
            });
        Ok((rows.collect(), count))
    }
}

impl Tally {
    fn row(mut self, kind: Group, name: String) -> Tool {
        // By nearest rank, so that each is a duration that a call had.
        let mut percentile = |percent: usize| {
            let rank = (self.durations.len() * percent)
                .div_ceil(100)
                .checked_sub(1)?;
            Some(*self.durations.select_nth_unstable(rank).1)
        };
        let (median_ms, p95_ms) = (percentile(50), percentile(95));
        let failure_rate = self.failed as f64 / self.calls as f64;
        Tool {
            kind,
            name,
            calls: self.calls,
            failed: self.failed,
            failure_rate,
            median_ms,
            p95_ms,
        }
    }
}
