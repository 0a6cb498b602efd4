//! Joins each tool call to its result, which may be blocks away, and each long command to its end.

use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;

use super::{Filter, Reports};
use crate::event::{Agent, Body, Context, Event, Id, Kind, Time, ToolCall};

/// One use of a tool, a skill or a slash command.
pub(super) struct Use {
    pub seq: u64,
    pub time: Time,
    pub context: Arc<Context>,
    pub used: Used,
    pub end: Option<End>,
    /// For a command that outlived its call: how it ended, as a later call found.
    pub late_end: Option<End>,
}

#[expect(clippy::large_enum_variant, reason = "nearly every use is of a tool")]
pub(super) enum Used {
    Tool(ToolCall),
    Skill(String),
    SlashCommand(String),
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
    calls: HashMap<u64, Use>,
    results: Vec<(u64, End)>,
    /// Commands that were still running at their result, and the calls that waited on them.
    long: Vec<Use>,
}

fn key(context: &Context, call_id: &str) -> u64 {
    Id::of(&context.session_id).with(call_id).short()
}

impl Use {
    pub fn call(&self) -> Option<&ToolCall> {
        if let Used::Tool(call) = &self.used { Some(call) } else { None }
    }

    fn is_still_running(&self) -> bool {
        self.context.agent == Agent::Codex
            && self.end.is_some_and(|end| !end.failed && end.exit_code.is_none())
            && self.call().is_some_and(|call| call.command.is_some())
    }

    fn waits_on(&self) -> Option<&str> {
        self.call()?.polls_call_id.as_deref()
    }
}

impl Loose {
    fn add(&mut self, Event { seq, time, context, body, .. }: Event, done: &mut impl FnMut(Use)) {
        let used = |used, context| Use { seq, time, context, used, end: None, late_end: None };
        match body {
            Body::ToolCall(call) => {
                self.calls.insert(key(&context, &call.call_id), used(Used::Tool(call), context)).map_or((), done)
            }
            Body::ToolResult(result) => {
                let end =
                    End { time, failed: result.failed, exit_code: result.exit_code, duration_ms: result.duration_ms };
                let key = key(&context, &result.call_id);
                match self.calls.remove(&key).map(|call| Use { end: Some(end), ..call }) {
                    Some(call) if call.is_still_running() || call.waits_on().is_some() => self.long.push(call),
                    Some(call) => done(call),
                    None => self.results.push((key, end)),
                }
            }
            Body::Skill(skill) => done(used(Used::Skill(skill.name), context)),
            Body::Prompt(prompt) => {
                prompt.slash_command.map_or((), |name| done(used(Used::SlashCommand(name), context)))
            }
            _ => {}
        }
    }
}

impl Reports {
    /// Adds every selected use to a `T`. Each block has its own, on a worker thread, until `merge` joins them.
    pub(super) fn fold_uses<T: Default + Send>(
        &self,
        filter: &Filter,
        add: impl Fn(&mut T, Use) + Sync,
        merge: impl Fn(&mut T, T),
    ) -> Result<T> {
        let selector = self.selector(filter)?;
        let mut selection = selector.selection(&[Kind::ToolCall, Kind::ToolResult, Kind::Skill, Kind::Prompt]);
        // A call counts at its own time, and its result may come after the period.
        selection.until = selection.until.map(|until| Time(until.0 + Time::DAY));
        let add = |sum: &mut T, one: Use| {
            if filter.covers(one.time) && selector.admits(&one.context) {
                add(sum, one);
            }
        };
        let of_block = |block: crate::store::Block| {
            let (mut sum, mut loose) = (T::default(), Loose::default());
            block.entries()?.into_iter().for_each(|(event, _)| loose.add(event, &mut |one| add(&mut sum, one)));
            Ok((sum, loose))
        };
        let (mut all, mut open, mut running) =
            (T::default(), HashMap::<u64, Use>::default(), HashMap::<u64, Use>::default());
        self.store.decode(&selection, of_block, |(sum, loose)| {
            merge(&mut all, sum);
            let ended =
                loose.results.into_iter().filter_map(|(key, end)| Some(Use { end: Some(end), ..open.remove(&key)? }));
            for one in ended.chain(loose.long) {
                let command = one.waits_on().and_then(|id| running.get_mut(&key(&one.context, id)));
                if let Some((command, end)) = command.zip(one.end.filter(|end| end.exit_code.is_some())) {
                    command.late_end = Some(End { duration_ms: Some(end.time.since(command.time)), ..end });
                }
                let settled = match one.call().filter(|_| one.is_still_running()) {
                    Some(call) => running.insert(key(&one.context, &call.call_id), one),
                    None => Some(one),
                };
                settled.into_iter().for_each(|one| add(&mut all, one));
            }
            loose.calls.into_iter().filter_map(|(key, call)| open.insert(key, call)).for_each(|one| add(&mut all, one));
        })?;
        open.into_values().chain(running.into_values()).for_each(|one| add(&mut all, one));
        Ok(all)
    }
}
