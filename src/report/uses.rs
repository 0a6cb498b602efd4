//! Joins each tool call to its result, which may be blocks away, and each long command to its end.

use std::borrow::Cow;

use anyhow::Result;
use foldhash::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::spot::Spot;
use super::tools::Group;
use super::{Filter, Reports, command};
use crate::event::{AgentName, Body, Kind, Time};
use crate::store::{Block, CallView, Head, ResultView, View};

/// One use of a tool, a skill or a slash command.
#[derive(Clone)]
pub(super) struct Use<'a> {
    pub seq: u64,
    pub spot: Spot,
    /// What it counts as in each [`Group`].
    pub names: [Option<Cow<'a, str>>; 6],
    pub command: Option<Cow<'a, str>>,
    end: Option<End>,
    /// For a command that outlived its call: how it ended, as a later call found.
    late_end: Option<End>,
    /// Hashes of the call's id, and of the id of the call that it waits on.
    key: Option<u64>,
    waits_on: Option<u64>,
}

#[derive(Clone, Copy)]
pub(super) struct End {
    pub time: Time,
    pub failed: bool,
    pub exit_code: Option<i64>,
    pub duration_ms: Option<u64>,
}

/// What one block cannot settle by itself.
#[derive(Default)]
struct Loose {
    /// Calls without a result, commands that were still running at theirs, and the calls that waited on those.
    uses: Vec<Use<'static>>,
    results: Vec<(u64, End)>,
}

fn key(head: Head, call_id: &[u8]) -> u64 {
    xxh3_64_with_seed(call_id, xxh3_64(head.context.session_id.as_bytes()))
}

impl<'a> Use<'a> {
    fn new(head: Head, group: Group, name: Cow<'a, str>) -> Self {
        let (mut names, command, end, late_end, key, waits_on): ([_; 6], _, _, _, _, _) =
            Default::default();
        names[group as usize] = Some(name);
        Use {
            seq: head.seq,
            spot: head.into(),
            names,
            command,
            end,
            late_end,
            key,
            waits_on,
        }
    }

    fn of_call(head: Head, call: CallView<'a>) -> Self {
        let mut one = Use::new(head, Group::Tool, call.name.into());
        for (group, name) in [
            (Group::Skill, call.skill),
            (Group::Subagent, call.subagent_type),
            (Group::Mcp, call.mcp_server),
        ] {
            one.names[group as usize] = name.map(Cow::Borrowed);
        }
        (one.names[Group::Command as usize], one.command) = (
            call.command.and_then(command::name),
            call.command.map(Cow::Borrowed),
        );
        (one.key, one.waits_on) = (
            Some(key(head, call.call_id)),
            call.polls_call_id.map(|id| key(head, id)),
        );
        one
    }

    pub fn owned(&self) -> Use<'static> {
        let own = |text: &Option<Cow<str>>| text.as_deref().map(|text| Cow::Owned(text.to_owned()));
        let Use {
            seq,
            end,
            late_end,
            key,
            waits_on,
            ..
        } = *self;
        let (spot, names, command) = (
            self.spot.clone(),
            self.names.each_ref().map(own),
            own(&self.command),
        );
        Use {
            seq,
            spot,
            names,
            command,
            end,
            late_end,
            key,
            waits_on,
        }
    }

    /// As a tool, a call ends with its own result, even if its command runs on.
    pub fn end_as(&self, group: Group) -> Option<End> {
        self.late_end.filter(|_| group != Group::Tool).or(self.end)
    }

    fn is_still_running(&self) -> bool {
        self.spot.context.site.agent == crate::agents::codex::NAME
            && self.command.is_some()
            && self
                .end
                .is_some_and(|end| !end.failed && end.exit_code.is_none())
    }
}

/// Hands each use that is whole within the block to `done`.
fn join(view: &View, mut done: impl FnMut(&Use)) -> Result<Loose> {
    let (mut calls, mut loose) = (Vec::new(), Loose::default());
    view.each_call(|head, call| calls.push(Use::of_call(head, call)))?;
    let (mut open, mut opened) = (HashMap::default(), 0);
    view.each_result(
        |head,
         ResultView {
             call_id,
             failed,
             exit_code,
             duration_ms,
         }| {
            // An id may be used again, so a result belongs to the latest call before it.
            while let Some(call) = calls.get(opened).filter(|call| call.seq < head.seq) {
                open.insert(call.key, opened);
                opened += 1;
            }
            let (key, end) = (
                key(head, call_id),
                End {
                    time: head.time,
                    failed,
                    exit_code,
                    duration_ms,
                },
            );
            match open.remove(&Some(key)) {
                Some(index) => calls[index].end = Some(end),
                None => loose.results.push((key, end)),
            }
        },
    )?;
    for call in &calls {
        if call.end.is_none() || call.is_still_running() || call.waits_on.is_some() {
            loose.uses.push(call.owned())
        } else {
            done(call)
        }
    }
    for kind in [Kind::Skill, Kind::Prompt] {
        view.each(kind, |head, body| match body {
            Body::Skill(skill) => done(&Use::new(head, Group::Skill, skill.name.into())),
            Body::Prompt(prompt) => prompt.slash_command.map_or((), |name| {
                done(&Use::new(head, Group::Slash, format!("/{name}").into()))
            }),
            _ => {}
        })?;
    }
    Ok(loose)
}

impl Reports {
    /// Adds every selected use to a `T`. Each block has its own, on a worker thread, until `merge` joins them.
    pub(super) fn fold_uses<T: Default + Send>(
        &self,
        filter: &Filter,
        add: impl Fn(&mut T, &Use) + Sync,
        merge: impl Fn(&mut T, T),
    ) -> Result<T> {
        let selector = self.selector(filter)?;
        let mut selection =
            selector.selection(&[Kind::ToolCall, Kind::ToolResult, Kind::Skill, Kind::Prompt]);
        // A call counts at its own time, and its result may come after the period.
        selection.until = selection.until.map(|until| Time(until.0 + Time::DAY));
        let add = |sum: &mut T, one: &Use| {
            if selector.admits(&one.spot) {
                add(sum, one);
            }
        };
        let of_block = |block: Block| {
            let mut sum = T::default();
            join(&block.view()?, |one| add(&mut sum, one)).map(|loose| (sum, loose))
        };
        let (mut all, mut waiting) = (T::default(), HashMap::<Option<u64>, Use>::default());
        self.store.decode(&selection, of_block, |(sum, loose)| {
            merge(&mut all, sum);
            let ended = loose.results.into_iter().filter_map(|(key, end)| {
                Some(Use {
                    end: Some(end),
                    ..waiting.remove(&Some(key))?
                })
            });
            for one in ended.collect::<Vec<_>>().into_iter().chain(loose.uses) {
                if let Some((command, end)) = waiting
                    .get_mut(&one.waits_on)
                    .zip(one.end.filter(|end| end.exit_code.is_some()))
                {
                    command.late_end = Some(End {
                        duration_ms: Some(end.time.since(command.spot.time)),
                        ..end
                    });
                }
                let settled = if one.end.is_none() || one.is_still_running() {
                    waiting.insert(one.key, one)
                } else {
                    Some(one)
                };
                settled.iter().for_each(|one| add(&mut all, one));
            }
        })?;
        waiting.values().for_each(|one| add(&mut all, one));
        Ok(all)
    }
}
